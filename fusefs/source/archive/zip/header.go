package zip

import (
	"hash/crc32"
	"math"
	"time"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

const (
	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3 // the checksum was not known when the header was written
	flagStrong     = 1 << 6
	flagUTF8       = 1 << 11

	hostUnix  = 3
	hostMacOS = 19
)

// The extra fields in use.
const (
	fieldZip64       = 0x0001
	fieldNTFS        = 0x000a
	fieldUnix        = 0x000d
	fieldTime        = 0x5455
	fieldInfoZipUnix = 0x5855
	fieldUnicodePath = 0x7075
	fieldAES         = 0x9901
)

// A member is what it takes to unpack an entry.
type member struct {
	offset, packed, size int64
	sum, dosTime         uint32
	flags, method        uint16
	aesKeySize           uint8 // in bytes; 0 without AES
	noSum                bool  // the cipher's own check stands in for it
}

type header struct {
	member
	entry *archive.Entry
}

// readHeader returns the index's record at an offset, and its size.
func readHeader(index *wire.Buffer, at int64) (h header, size int64, err error) {
	fixed, err := index.At(at, centralSize)
	if len(fixed) >= len(centralMagic) && string(fixed[:len(centralMagic)]) != centralMagic {
		err = errNoIndex
	}
	if err != nil {
		return h, 0, err
	}
	f := wire.Fields{Rest: fixed[len(centralMagic):]}
	host := f.Int(4) >> 8 & 0xff
	h.flags, h.method, h.dosTime, h.sum = uint16(f.Int(2)), uint16(f.Int(2)), uint32(f.Int(4)), uint32(f.Int(4))
	h.packed, h.size = int64(f.Uint(4)), int64(f.Uint(4))
	nameSize, extraSize, commentSize, _, attributes := f.Int(2), f.Int(2), f.Int(2), f.Int(4), f.Int(4)
	h.offset = int64(f.Uint(4))

	rest, err := index.At(at+centralSize, nameSize+extraSize)
	if err != nil {
		return h, 0, err
	}
	h.entry = &archive.Entry{
		Name: string(rest[:nameSize]), Unicode: h.flags&flagUTF8 != 0 && utf8.Valid(rest[:nameSize]),
		Mode: wire.DOSMode(attributes), Encrypted: h.flags&flagEncrypted != 0,
	}
	if host == hostUnix || host == hostMacOS {
		h.entry.Mode = wire.UnixMode(attributes >> 16)
	}
	for extra := (wire.Fields{Rest: rest[nameSize:]}); len(extra.Rest) > 0; {
		id := extra.Int(2)
		h.readField(id, &wire.Fields{Rest: extra.Bytes(extra.Int(2))})
	}
	if h.entry.ModTime.IsZero() {
		h.entry.ModTime = wire.DOSTime(h.dosTime)
	}
	return h, int64(centralSize + nameSize + extraSize + commentSize), nil
}

func (h *header) readField(id int, f *wire.Fields) {
	var modified time.Time
	switch id {
	case fieldZip64:
		for _, number := range []*int64{&h.size, &h.packed, &h.offset} {
			if *number == math.MaxUint32 && len(f.Rest) >= 8 {
				*number = int64(f.Uint(8))
			}
		}
	case fieldNTFS:
		if _, tag, _ := f.Int(4), f.Int(2), f.Int(2); tag == 1 {
			modified = wire.WindowsTime(f.Uint(8))
		}
	case fieldUnix, fieldInfoZipUnix:
		f.Bytes(4)
		modified = time.Unix(int64(f.Uint(4)), 0)
	case fieldTime:
		if f.Int(1)&1 != 0 {
			modified = time.Unix(int64(f.Uint(4)), 0)
		}
	case fieldUnicodePath:
		// The field is stale if its checksum is another name's.
		current := f.Int(1) == 1 && uint32(f.Int(4)) == crc32.ChecksumIEEE([]byte(h.entry.Name))
		if current && !h.entry.Unicode && len(f.Rest) > 0 && utf8.Valid(f.Rest) {
			h.entry.Name, h.entry.Unicode = string(f.Rest), true
		}
	case fieldAES:
		version, _, strength, method := f.Int(2), f.Int(2), f.Int(1), f.Int(2)
		if h.method == methodAES && !f.Short && strength >= 1 && strength <= 3 {
			h.method, h.aesKeySize, h.noSum = uint16(method), uint8(8+8*strength), version == 2
		}
	}
	if !modified.IsZero() && !f.Short {
		h.entry.ModTime = modified
	}
}
