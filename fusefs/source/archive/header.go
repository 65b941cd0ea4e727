package archive

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
)

const (
	flagEncrypted = 1 << 0
	flagUTF8      = 1 << 11

	unicodePathID = 0x7075

	// maxDeflateRatio is the most that deflate can pack: 258 bytes into two bits.
	maxDeflateRatio = 1032
)

// A namer turns stored paths into UTF-8.
type namer struct {
	hints    detect.Hints
	encoding *codec.Encoding // nil if all names are UTF-8
}

func newNamer(entries []*zip.File, h detect.Hints) namer {
	var legacy []string
	for _, e := range entries {
		if _, ok := unicodeName(e); !ok && names.Legacy(e.Name) {
			legacy = append(legacy, strings.Split(e.Name, "/")...)
		}
	}
	if legacy == nil && h.Flag == nil {
		return namer{h, nil}
	}
	return namer{h, names.Detect(legacy, h)}
}

// name returns an entry's path, with "/" between its elements. Only after decoding is a
// backslash known to be one, and not the second byte of 表.
func (m namer) name(e *zip.File) string {
	name, ok := unicodeName(e)
	if !ok {
		name = m.decode(e.Name)
	}
	return strings.ReplaceAll(name, `\`, "/")
}

// decode takes each element by itself, so that a folder reads the same in every path.
func (m namer) decode(stored string) string {
	enc := m.encoding
	if enc == nil {
		if !names.Legacy(stored) {
			return stored
		}
		enc = names.Detect([]string{stored}, m.hints) // a link's target may be the only legacy name
	}
	elements := strings.Split(stored, "/")
	for i, element := range elements {
		elements[i] = names.Decode(element, enc)
	}
	return strings.Join(elements, "/")
}

// unicodeName returns the name that the archive itself gives in UTF-8, by its flag or in
// Info-ZIP's Unicode path field. The field is stale if its checksum is another name's.
func unicodeName(e *zip.File) (string, bool) {
	if e.Flags&flagUTF8 != 0 && !names.Legacy(e.Name) {
		return e.Name, true
	}
	const version, nameStart = 1, 5
	field := extraField(e.Extra, unicodePathID)
	if len(field) <= nameStart || field[0] != version ||
		binary.LittleEndian.Uint32(field[1:]) != crc32.ChecksumIEEE([]byte(e.Name)) {
		return "", false
	}
	name := string(field[nameStart:])
	return name, !names.Legacy(name)
}

func extraField(extra []byte, id uint16) []byte {
	const head = 4
	for len(extra) >= head {
		end := head + int(binary.LittleEndian.Uint16(extra[2:]))
		if end > len(extra) {
			break
		}
		if binary.LittleEndian.Uint16(extra) == id {
			return extra[head:end]
		}
		extra = extra[end:]
	}
	return nil
}

// modTime returns an entry's time, or fallback if it has none. Package zip gives a DOS time
// in UTC, though it is the packer's local time, and an extended time in another zone
// unless there is no DOS time beside it.
func modTime(e *zip.File, fallback time.Time) time.Time {
	t := e.Modified
	hasDOSTime := e.ModifiedDate != 0 || e.ModifiedTime != 0
	switch {
	case t.Location() != time.UTC:
		return t
	case hasDOSTime:
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	case t.Equal(time.Date(1980, 0, 0, 0, 0, 0, 0, time.UTC)):
		return fallback
	default:
		return t
	}
}

// permissions returns an entry's, or usual if it has none. The owner can always read, and
// nobody else can write. Set-id bits are dropped.
func permissions(e *zip.File, usual fs.FileMode) fs.FileMode {
	perm := e.Mode().Perm()
	if perm == 0 {
		return usual
	}
	if usual == folderPerm {
		perm |= perm & 0o444 >> 2 // DOS has no search permission
	}
	return perm&^0o022 | usual&0o500
}

// unreadable returns what an entry's header alone shows to be wrong with it.
func unreadable(e *zip.File) error {
	size, packed := e.UncompressedSize64, e.CompressedSize64
	switch {
	case e.Flags&flagEncrypted != 0:
		return ErrEncrypted
	case !supported(e.Method):
		return fmt.Errorf("%w %d", ErrMethod, e.Method)
	case e.Method == zip.Store && size != packed, e.Method == zip.Deflate && size/maxDeflateRatio > packed:
		return fmt.Errorf("%w: %d bytes cannot unpack to %d", ErrChecksum, packed, size)
	case size == 0 && e.CRC32 != 0:
		return errWrongSum
	default:
		return nil
	}
}
