package sevenzip

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf16"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// maxRoundBits is the limit that 7-Zip itself sets on the work of making a key.
const maxRoundBits = 24

// A decrypter is 7z's AES. Unlike the library's, it says so when it has no password.
type decrypter struct {
	packed io.Reader
	recipe
	iv         [aes.BlockSize]byte
	mode       cipher.BlockMode
	buf, plain []byte
}

// A recipe is all that a key is made from.
type recipe struct {
	salt, password string
	roundBits      int
}

// keys spares each stream of an archive the half million rounds.
var keys = sync.OnceValue(func() *lru.Cache[recipe, []byte] {
	cache, _ := lru.New[recipe, []byte](64) // fails only for a size below one
	return cache
})

func openAES(packed io.Reader, properties []byte, size int64) (io.Reader, error) {
	f := wire.Fields{Rest: properties}
	first, second := f.Int(1), f.Int(min(1, len(f.Rest)))
	d := &decrypter{packed: packed, buf: make([]byte, (min(size, 32<<10)/aes.BlockSize+1)*aes.BlockSize)}
	d.roundBits, d.salt = first&0x3f, string(f.Bytes(first>>7+second>>4))
	if copy(d.iv[:], f.Bytes(first>>6&1+second&0xf)); f.Short {
		return nil, lz.ErrCorrupt
	}
	if d.roundBits > maxRoundBits {
		return nil, fmt.Errorf("%w: its key takes more than 2^%d rounds", archive.ErrLimit, maxRoundBits)
	}
	return d, nil
}

// Password is called by the library before the first read.
func (d *decrypter) Password(password string) error {
	if d.password = password; password == "" {
		return archive.ErrEncrypted
	}
	key, ok := keys().Get(d.recipe)
	if !ok {
		key = d.key()
		keys().Add(d.recipe, key)
	}
	block, err := aes.NewCipher(key)
	if err == nil {
		d.mode = cipher.NewCBCDecrypter(block, d.iv[:])
	}
	return err
}

func (r recipe) key() []byte {
	seed, sum := []byte(r.salt), sha256.New()
	for _, unit := range utf16.Encode([]rune(r.password)) {
		seed = binary.LittleEndian.AppendUint16(seed, unit)
	}
	seed = append(seed, make([]byte, 8)...)
	for round := range uint64(1) << r.roundBits {
		binary.LittleEndian.PutUint64(seed[len(seed)-8:], round)
		sum.Write(seed)
	}
	return sum.Sum(nil)
}

func (d *decrypter) Read(p []byte) (int, error) {
	if len(d.plain) == 0 {
		n, err := io.ReadFull(d.packed, d.buf)
		if n < aes.BlockSize || err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		d.plain = d.buf[:n-n%aes.BlockSize]
		d.mode.CryptBlocks(d.plain, d.plain)
	}
	n := copy(p, d.plain)
	d.plain = d.plain[n:]
	return n, nil
}

func (*decrypter) Close() error { return nil }
