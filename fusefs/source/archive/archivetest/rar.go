package archivetest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
)

// Rar4 returns an archive in the format of RAR 2 to 4, from Windows, whose files are stored.
func Rar4(files ...File) []byte {
	header := func(kind byte, flags uint16, body []byte) []byte {
		h := append(le.AppendUint16(le.AppendUint16([]byte{kind}, flags), uint16(7+len(body))), body...)
		return append(le.AppendUint16(nil, uint16(crc32.ChecksumIEEE(h))), h...)
	}
	archive := append([]byte("Rar!\x1a\x07\x00"), header(0x73, 0, make([]byte, 6))...)
	for _, f := range files {
		size := uint32(len(f.Data))
		body := le.AppendUint32(le.AppendUint32(append(le.AppendUint32(le.AppendUint32(nil, size), size), 2), crc32.ChecksumIEEE(f.Data)), dosTime)
		body = le.AppendUint32(le.AppendUint16(append(body, 20, 0x30), uint16(len(f.Name))), 0x20)
		archive = append(append(archive, header(0x74, 0x8000, append(body, strings.ReplaceAll(f.Name, "/", `\`)...))...), f.Data...)
	}
	return append(archive, header(0x7b, 0, nil)...)
}

// Rar5 says how to write an archive in the format of RAR 5, with a window of 4 MiB.
type Rar5 struct {
	Solid, Volume bool
	// Password encrypts the contents, and with HideNames the headers too.
	Password  string
	HideNames bool
	// Sums gives files, by name, a checksum other than their CRC: 4 bytes of CRC, or 32 of BLAKE2.
	Sums map[string][]byte
}

const rarRoundBits = 4

var rarSalt = bytes.Repeat([]byte{7}, 16) // which is every IV as well

func varints(numbers ...int) (p []byte) {
	for _, n := range numbers {
		p = binary.AppendUvarint(p, uint64(n))
	}
	return p
}

func flag(set bool, bits int) int {
	if set {
		return bits
	}
	return 0
}

// Pack returns the archive.
func (r Rar5) Pack(files ...File) []byte {
	archive := []byte("Rar!\x1a\x07\x01\x00")
	if r.HideNames {
		archive = append(archive, Rar5{}.header(slices.Concat(varints(4, 0, 0, 1, rarRoundBits), rarSalt, r.check()))...)
	}
	archive = append(archive, r.header(varints(1, 0, flag(r.Solid, 4)|flag(r.Volume, 1)))...)
	var all []byte
	for _, f := range files {
		all = append(all, f.Data...)
	}
	m := &Matcher{Data: all, Window: 1 << 20, MinLength: 5, MaxLength: 256}
	for i, f := range files {
		if !r.Solid {
			m = &Matcher{Data: f.Data, Window: m.Window, MinLength: m.MinLength, MaxLength: m.MaxLength}
		}
		var packed []byte
		for left := len(f.Data); left > 0; left -= 1 << 15 {
			packed = appendRarBlock(packed, m.Tokens(min(left, 1<<15)), left <= 1<<15)
		}
		archive = append(archive, r.file(f, packed, r.Solid && i > 0)...)
	}
	return append(archive, r.header(varints(5, 0, 0))...)
}

func (r Rar5) file(f File, packed []byte, continues bool) []byte {
	sum, digest, extra := le.AppendUint32(nil, crc32.ChecksumIEEE(f.Data)), r.Sums[f.Name], []byte(nil)
	record := func(parts ...[]byte) {
		extra = slices.Concat(extra, varints(len(slices.Concat(parts...))), slices.Concat(parts...))
	}
	if len(digest) == len(sum) {
		sum, digest = digest, nil
	}
	if r.Password != "" {
		packed = r.encrypt(packed)
		record(varints(1, 0, 1|flag(digest != nil, 2), rarRoundBits), rarSalt, rarSalt, r.check())
	}
	if digest != nil && r.Password != "" {
		mac := hmac.New(sha256.New, r.key(16))
		mac.Write(digest)
		digest = mac.Sum(nil)
	}
	if digest != nil {
		sum = nil
		record(varints(2, 0), digest)
	}
	method := flag(continues, 0x40) | flag(len(f.Data) > 0, 3<<7) | 5<<10
	return append(r.header(slices.Concat(
		varints(2, 2|flag(extra != nil, 1)), varints(len(extra))[:flag(extra != nil, 1)],
		varints(len(packed), 2|flag(sum != nil, 4), len(f.Data), 0o100644), le.AppendUint32(nil, UnixTime), sum,
		varints(method, 1, len(f.Name)), []byte(f.Name), extra)), packed...)
}

func (r Rar5) header(body []byte) []byte {
	h := append(varints(len(body)), body...)
	if h = append(le.AppendUint32(nil, crc32.ChecksumIEEE(h)), h...); r.HideNames {
		return slices.Concat(rarSalt, r.encrypt(h))
	}
	return h
}

func (r Rar5) key(moreRounds int) []byte {
	key, _ := pbkdf2.Key(sha256.New, r.Password, rarSalt, 1<<rarRoundBits+moreRounds, sha256.Size) // fails only in FIPS mode
	return key
}

func (r Rar5) check() []byte {
	check := make([]byte, 8)
	for i, b := range r.key(32) {
		check[i%8] ^= b
	}
	sum := sha256.Sum256(check)
	return append(check, sum[:4]...)
}

func (r Rar5) encrypt(plain []byte) []byte {
	sealed := slices.Concat(plain, make([]byte, -len(plain)&15))
	block, _ := aes.NewCipher(r.key(0)) // the key has the right size
	cipher.NewCBCEncrypter(block, rarSalt).CryptBlocks(sealed, sealed)
	return sealed
}

func appendRarBlock(packed []byte, tokens []Token, last bool) []byte {
	const firstMatch = 262
	// A far match is longer than its length says.
	lengthOf := func(t Token) int {
		return t.Length - 2 - flag(t.Distance > 1<<8, 1) - flag(t.Distance > 1<<13, 1) - flag(t.Distance > 1<<18, 1)
	}
	symbolCounts, distanceCounts := make([]int, 306), make([]int, 64)
	for _, t := range tokens {
		if t.Length == 0 {
			symbolCounts[t.Literal]++
			continue
		}
		length, _ := slot(lengthOf(t), 2)
		distance, _ := slot(t.Distance-1, 1)
		symbolCounts[firstMatch+length]++
		distanceCounts[distance]++
	}
	// The lengths, and the low bits of distances, are written as they are: under codes of 4 bits each.
	b, symbols, distances, fours := &Bits{HighFirst: true}, NewCode(symbolCounts), NewCode(distanceCounts), slices.Repeat([]int{4}, 16)
	for _, length := range slices.Concat(fours, make([]int, 4), symbols.Lengths, distances.Lengths, fours, make([]int, 44)) {
		b.High(length, 4)
	}
	for _, t := range tokens {
		if t.Length == 0 {
			symbols.Write(b, int(t.Literal))
			continue
		}
		length, extra := slot(lengthOf(t), 2)
		symbols.Write(b, firstMatch+length)
		b.High(lengthOf(t), extra)
		distance, extra := slot(t.Distance-1, 1)
		distances.Write(b, distance)
		b.High(t.Distance-1, extra)
	}
	h := le.AppendUint16([]byte{byte(0x88 | flag(last, 0x40) | (b.Count-1)%8), 0x5a}, uint16(len(b.Bytes)))
	h[1] ^= h[0] ^ h[2] ^ h[3]
	return append(append(packed, h...), b.Bytes...)
}
