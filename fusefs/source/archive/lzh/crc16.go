package lzh

import (
	"encoding/binary"
	"sync"
)

// crcTables[n][b] is the checksum of the byte b followed by n zeros.
var crcTables = sync.OnceValue(func() *[8][256]uint16 {
	const polynomial = 0xa001
	t := new([8][256]uint16)
	for b := range 256 {
		sum := uint16(b)
		for n := range t {
			for range 8 {
				sum = sum>>1 ^ sum&1*polynomial
			}
			t[n][b] = sum
		}
	}
	return t
})

// crc16 adds bytes to a CRC-16/ARC.
func crc16(before uint32, p []byte) uint32 {
	t, sum := crcTables(), uint16(before)
	for ; len(p) >= 8; p = p[8:] {
		v := binary.LittleEndian.Uint64(p) ^ uint64(sum)
		sum = t[7][byte(v)] ^ t[6][byte(v>>8)] ^ t[5][byte(v>>16)] ^ t[4][byte(v>>24)] ^
			t[3][byte(v>>32)] ^ t[2][byte(v>>40)] ^ t[1][byte(v>>48)] ^ t[0][v>>56]
	}
	for _, b := range p {
		sum = t[0][byte(sum)^b] ^ sum>>8
	}
	return uint32(sum)
}
