package rar

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"hash/crc32"
	"io"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

const (
	mainHeader4 = 0x73

	mainHeader5, fileHeader5, cipherHeader5, endHeader5 = 1, 2, 4, 5
	cipherRecord, hashRecord                            = 1, 2

	maxHeaderSize = 2 << 20
	maxRoundBits  = 24
	saltSize      = 16
)

// A digest is a file's BLAKE2 checksum, which RAR 5 can store in place of a CRC. The library ignores it.
type digest struct {
	sum []byte
	// An encrypted file's is signed, under a key from this recipe.
	signed bool
	recipe
}

type recipe struct {
	roundBits int
	salt      []byte
}

func readRecipe(f *wire.Fields) (r recipe, flags uint64) {
	_, flags = f.Varint(), f.Varint()
	return recipe{min(f.Int(1), maxRoundBits), bytes.Clone(f.Bytes(saltSize))}, flags
}

func (r recipe) key(password string, moreRounds int) []byte {
	key, _ := pbkdf2.Key(sha256.New, password, r.salt, 1<<r.roundBits+moreRounds, sha256.Size) // fails only in FIPS mode
	return key
}

func (d digest) matches(sum []byte, password string) bool {
	if d.signed {
		mac := hmac.New(sha256.New, d.key(password, 16))
		mac.Write(sum)
		sum = mac.Sum(nil)
	}
	return bytes.Equal(sum, d.sum)
}

func isHeader5(p []byte) bool {
	f := wire.Fields{Rest: p}
	sum := f.Uint(4)
	f.Bytes(int(f.Varint()))
	return !f.Short && crc32.ChecksumIEEE(p[4:len(p)-len(f.Rest)]) == uint32(sum)
}

// readHeaders finds, in headers that the library has accepted, what it does not tell:
// whether the archive is a volume, and the digests.
func (l *listing) readHeaders() error {
	const isVolume = 1
	file := wire.NewBuffer(l.file)
	if head, _ := file.At(0, len(magic4)+4); !wire.Starts(magic5)(head) {
		if len(head) > len(magic4)+3 && head[len(magic4)+3]&isVolume != 0 {
			return archive.ErrSplit
		}
		return nil
	}
	l.digests = map[int]digest{}
	var block cipher.Block
	for at, files := int64(len(magic5)), 0; ; {
		f, size, err := readHeader5(file, at, block)
		if err != nil {
			return err
		}
		kind, flags := f.Varint(), f.Varint()
		var extraSize, dataSize uint64
		if flags&1 != 0 {
			extraSize = f.Varint()
		}
		if flags&2 != 0 {
			dataSize = min(f.Varint(), archive.MaxFileSize)
		}
		at += size + int64(dataSize)
		switch kind {
		case cipherHeader5:
			r, _ := readRecipe(f)
			block, err = aes.NewCipher(r.key(l.password, 0))
		case mainHeader5:
			if f.Varint()&isVolume != 0 {
				err = archive.ErrSplit
			}
		case fileHeader5:
			f.Bytes(len(f.Rest) - int(extraSize))
			if d := readDigest(f); d.sum != nil {
				l.digests[files] = d
			}
			files++
		}
		if err != nil || kind == endHeader5 {
			return err
		}
	}
}

// readHeader5 returns the fields of the header at an offset, and the bytes that it takes.
func readHeader5(file *wire.Buffer, at int64, block cipher.Block) (*wire.Fields, int64, error) {
	read := func(size int) (plain []byte, stored int, err error) {
		if block == nil {
			plain, err = file.At(at, size)
			return plain, size, err
		}
		stored = aes.BlockSize + (size+aes.BlockSize-1)/aes.BlockSize*aes.BlockSize
		sealed, err := file.At(at, stored)
		if err == nil {
			plain = make([]byte, stored-aes.BlockSize)
			cipher.NewCBCDecrypter(block, sealed[:aes.BlockSize]).CryptBlocks(plain, sealed[aes.BlockSize:])
		}
		return plain, stored, err
	}
	const leastSize = 7
	start, _, err := read(leastSize)
	f := wire.Fields{Rest: start}
	f.Bytes(crc32.Size)
	size := f.Varint()
	if err == nil && (f.Short || size > maxHeaderSize) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, 0, err
	}
	skip := len(start) - len(f.Rest)
	whole, stored, err := read(skip + int(size))
	if err != nil {
		return nil, 0, err
	}
	return &wire.Fields{Rest: whole[skip:][:size]}, int64(stored), nil
}

func readDigest(extra *wire.Fields) (d digest) {
	const isSigned, isBlake2 = 2, 0
	for len(extra.Rest) > 0 {
		record := &wire.Fields{Rest: extra.Bytes(int(extra.Varint()))}
		switch record.Varint() {
		case cipherRecord:
			var flags uint64
			d.recipe, flags = readRecipe(record)
			d.signed = flags&isSigned != 0
		case hashRecord:
			if record.Varint() == isBlake2 {
				d.sum = bytes.Clone(record.Bytes(blake2Size))
			}
		}
	}
	return d
}
