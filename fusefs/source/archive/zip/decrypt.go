package zip

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// A key starts the decryption of one entry, as often as it is called.
type key func() io.Reader

var errWrongOrDamaged = fmt.Errorf("%w, or the entry is damaged", archive.ErrPassword)

// decrypt unpacks an entry under the first password that fits it. The quick check of the
// old cipher lets one wrong password in 256 through, so each that passes is first tried on
// the whole entry. No byte from a wrong one is ever seen, and the error can name the cause.
func (z *zipFile) decrypt(m *member, packed *io.SectionReader) (io.Reader, error) {
	newKey, refusal := traditionalKey, archive.ErrPassword
	if m.aesKeySize > 0 {
		newKey = aesKey
	}
	passwords, first := z.passwords(), int(z.lastGood.Load())
	for i := range passwords {
		i = (first + i) % len(passwords)
		k, err := newKey(m, packed, passwords[i])
		if err == nil {
			err = m.try(k)
		}
		switch {
		case err == nil:
			z.lastGood.Store(int64(i))
			return methodOf(m.method).open(k(), m, archive.Restart{})
		case archive.IsReadError(err), errors.Is(err, archive.ErrLimit):
			return nil, err
		case !errors.Is(err, archive.ErrPassword):
			refusal = errWrongOrDamaged
		}
	}
	return nil, refusal
}

// try reads the whole entry. AES has a checksum over its packed bytes, which then need no unpacking.
func (m *member) try(k key) error {
	if m.aesKeySize > 0 {
		_, err := io.Copy(io.Discard, k())
		return err
	}
	r, err := methodOf(m.method).open(k(), m, archive.Restart{})
	if err != nil {
		return err
	}
	if closer, ok := r.(io.Closer); ok {
		defer closer.Close()
	}
	sum := crc32.NewIEEE()
	if _, err = io.CopyN(sum, r, m.size); err == nil && sum.Sum32() != m.sum {
		return archive.ErrWrongSum
	}
	return err
}

// traditional is PKWARE's first cipher, often called ZipCrypto.
type traditional struct {
	packed io.Reader
	keys   [3]uint32
}

func traditionalKey(m *member, packed *io.SectionReader, password []byte) (key, error) {
	t := traditional{io.NewSectionReader(packed, 0, packed.Size()), [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range password {
		t.update(b)
	}
	var head [12]byte
	if _, err := io.ReadFull(&t, head[:]); err != nil {
		return nil, err
	}
	if check := head[len(head)-1]; check != byte(m.sum>>24) && (m.flags&flagDescriptor == 0 || check != byte(m.dosTime>>8)) {
		return nil, archive.ErrPassword
	}
	return func() io.Reader {
		return &traditional{io.NewSectionReader(packed, int64(len(head)), packed.Size()-int64(len(head))), t.keys}
	}, nil
}

func (t *traditional) update(plain byte) {
	t.keys[0] = crc32.IEEETable[byte(t.keys[0])^plain] ^ t.keys[0]>>8
	t.keys[1] = (t.keys[1]+t.keys[0]&0xff)*134775813 + 1
	t.keys[2] = crc32.IEEETable[byte(t.keys[2]^t.keys[1]>>24)] ^ t.keys[2]>>8
}

func (t *traditional) Read(p []byte) (int, error) {
	n, err := t.packed.Read(p)
	for i := range p[:n] {
		k := t.keys[2] | 2
		p[i] ^= byte(k * (k ^ 1) >> 8)
		t.update(p[i])
	}
	return n, err
}
