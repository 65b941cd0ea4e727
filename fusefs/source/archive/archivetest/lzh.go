package archivetest

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// The time of every entry, as DOS and as Unix give it.
const (
	dosTime  = 21<<25 | 9<<21 | 9<<16
	UnixTime = 1e9
)

var le = binary.LittleEndian

// LZH returns an archive with headers of one level, and one of the methods lh0 and lh4 to lh7.
func LZH(level int, method string, files ...File) (archive []byte) {
	for _, f := range files {
		archive = append(archive, LZHEntry(level, method, f, packLZH(method, f.Data))...)
	}
	return append(archive, 0)
}

// LZHEntry returns a header, with any further extended ones, and the packed data.
func LZHEntry(level int, method string, f File, packed []byte, extended ...[]byte) []byte {
	name := f.Name
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 && level > 0 {
		extended = append(extended, []byte("\x02"+strings.ReplaceAll(name[:slash+1], "/", "\xff")))
		name = name[slash+1:]
	}
	stamp, width := uint32(dosTime), 2
	if level >= 2 {
		stamp, width, extended = UnixTime, 2*(level-1), append(extended, []byte("\x01"+name), []byte{0, 0, 0})
	}
	var chain []byte
	for _, field := range extended {
		chain = slices.Concat(chain, le.AppendUint32(nil, uint32(len(field)+width))[:width], field)
	}
	chain = append(chain, make([]byte, width)...)
	skip := len(packed)
	if level == 1 {
		skip += len(chain) - width
	}
	h := append(le.AppendUint32(le.AppendUint32(le.AppendUint32([]byte("\x00\x00-"+method+"-"), uint32(skip)), uint32(len(f.Data))), stamp), 0x20, byte(level))
	if level >= 2 {
		return append(finishLongHeader(append(le.AppendUint16(h, crc16(f.Data)), 'U'), chain, width), packed...)
	}
	h = le.AppendUint16(append(append(h, byte(len(name))), strings.ReplaceAll(name, "/", `\`)...), crc16(f.Data))
	if level == 1 {
		h = append(h, 'U', chain[0], chain[1])
	}
	h[0] = byte(len(h) - 2)
	for _, b := range h[2:] {
		h[1] += b
	}
	return slices.Concat(h, chain[width:], packed)
}

// finishLongHeader adds a chain whose last field is the checksum.
func finishLongHeader(h, chain []byte, width int) []byte {
	if width == 4 {
		h[0], h = 4, le.AppendUint32(h, uint32(len(h)+4+len(chain)))
	}
	h = append(h, chain...)
	sum := len(h) - width - 2
	if width == 2 {
		if len(h)%256 == 0 { // which would read as the archive's end
			h = append(h, 0)
		}
		le.PutUint16(h, uint16(len(h)))
	}
	le.PutUint16(h[sum:], crc16(h))
	return h
}

func crc16(data []byte) (sum uint16) {
	for _, b := range data {
		sum ^= uint16(b)
		for range 8 {
			sum = sum>>1 ^ sum&1*0xa001
		}
	}
	return sum
}

func packLZH(method string, data []byte) []byte {
	windowBits := map[string]int{"lh4": 12, "lh5": 13, "lh6": 15, "lh7": 16}[method]
	if windowBits == 0 {
		return data
	}
	b, m := &Bits{HighFirst: true}, &Matcher{Data: data, Window: 1 << windowBits, MinLength: 3, MaxLength: 256}
	for block := range slices.Chunk(data, 60_000) {
		writeLZHBlock(b, m.Tokens(len(block)), windowBits+1, 4+windowBits/15)
	}
	return b.Bytes
}

func writeLZHBlock(b *Bits, tokens []Token, distanceSymbols, countBits int) {
	symbolOf := func(t Token) int {
		if t.Length == 0 {
			return int(t.Literal)
		}
		return 253 + t.Length
	}
	symbolCounts, distanceCounts, lengthCounts := make([]int, 510), make([]int, distanceSymbols), make([]int, 19)
	for _, t := range tokens {
		if symbolCounts[symbolOf(t)]++; t.Length > 0 {
			distanceCounts[bits.Len(uint(t.Distance-1))]++
		}
	}
	symbols, distances := NewCode(symbolCounts), NewCode(distanceCounts)
	for _, length := range symbols.Lengths {
		lengthCounts[length+2*min(length, 1)]++
	}
	lengths := NewCode(lengthCounts)
	b.High(len(tokens), 16)
	writePlainLengths(b, lengths, 5, 2)
	b.High(len(symbols.Lengths), 9)
	for _, length := range symbols.Lengths {
		lengths.Write(b, length+2*min(length, 1))
	}
	writePlainLengths(b, distances, countBits, -1)
	for _, t := range tokens {
		if symbols.Write(b, symbolOf(t)); t.Length > 0 {
			width := bits.Len(uint(t.Distance - 1))
			distances.Write(b, width)
			b.High(t.Distance-1, width-1)
		}
	}
}

func writePlainLengths(b *Bits, c Code, countBits, skipAfter int) {
	b.High(len(c.Lengths), countBits)
	for i, length := range c.Lengths {
		if b.High(min(length, 7), 3); length >= 7 {
			b.High(-2, length-6)
		}
		if i == skipAfter {
			b.High(0, 2)
		}
	}
}
