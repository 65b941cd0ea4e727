package zip

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"hash"
	"io"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

const (
	aesRounds    = 1000
	verifierSize = 2
	macSize      = 10
)

// winZip is WinZip's AES. Its counter is little-endian, so package cipher cannot run it.
type winZip struct {
	packed  io.Reader
	cipher  cipher.Block
	counter uint64
	pad     [aes.BlockSize]byte
	unused  []byte // of pad
	mac     hash.Hash
	stated  []byte
}

func aesKey(m *member, packed *io.SectionReader, password []byte) (key, error) {
	keySize := int(m.aesKeySize)
	head, stated := make([]byte, keySize/2+verifierSize), make([]byte, macSize)
	start, end := int64(len(head)), packed.Size()-macSize
	if end < start {
		return nil, io.ErrUnexpectedEOF
	}
	if _, err := packed.ReadAt(head, 0); err != nil {
		return nil, err
	}
	if n, err := packed.ReadAt(stated, end); n < macSize {
		return nil, err
	}
	keys, err := pbkdf2.Key(sha1.New, string(password), head[:keySize/2], aesRounds, 2*keySize+verifierSize)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(keys[2*keySize:], head[keySize/2:]) {
		return nil, archive.ErrPassword
	}
	block, err := aes.NewCipher(keys[:keySize])
	return func() io.Reader {
		return &winZip{packed: io.NewSectionReader(packed, start, end-start), cipher: block, mac: hmac.New(sha1.New, keys[keySize:2*keySize]), stated: stated}
	}, err
}

func (w *winZip) Read(p []byte) (int, error) {
	n, err := w.packed.Read(p)
	w.mac.Write(p[:n])
	for rest := p[:n]; len(rest) > 0; {
		if len(w.unused) == 0 {
			w.counter++
			clear(w.pad[:])
			binary.LittleEndian.PutUint64(w.pad[:], w.counter)
			w.cipher.Encrypt(w.pad[:], w.pad[:])
			w.unused = w.pad[:]
		}
		done := subtle.XORBytes(rest, rest, w.unused)
		rest, w.unused = rest[done:], w.unused[done:]
	}
	if errors.Is(err, io.EOF) && !hmac.Equal(w.mac.Sum(nil)[:macSize], w.stated) {
		err = archive.ErrWrongSum
	}
	return n, err
}
