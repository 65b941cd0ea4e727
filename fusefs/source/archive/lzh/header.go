package lzh

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// All four levels of header agree on their first commonSize bytes.
const (
	methodOffset = 2
	levelOffset  = 20
	commonSize   = 22

	maxHeaderSize = 1 << 20

	hostMac   = 'm'
	hostLHARK = ' '
	hostUnix  = 'U'
	hostOS68k = 'K'
)

// The types of extended header in use.
const (
	extendedSum        = 0x00
	extendedName       = 0x01
	extendedFolder     = 0x02
	extendedTimes      = 0x41
	extendedSizes      = 0x42
	extendedWideName   = 0x44
	extendedWideFolder = 0x45
	extendedMode       = 0x50
	extendedUnixTime   = 0x54
)

var (
	errNoHeader  = errors.New("no lzh header")
	errBadHeader = fmt.Errorf("%w: one of its headers is corrupt", archive.ErrDamaged)
)

type header struct {
	method               string // without its hyphens
	data, packed, size   int64
	sum                  uint32
	host                 byte
	mode                 fs.FileMode
	modTime              time.Time
	folder, name         string
	wideFolder, wideName string
}

func (h *header) end() int64 { return h.data + h.packed }

func hasMethod(p []byte) bool {
	return len(p) >= commonSize && p[2] == '-' && p[6] == '-' && (p[3] == 'l' || p[3] == 'p') && p[levelOffset] <= 3
}

// looksLikeHeader checks as much as the first bytes allow.
func looksLikeHeader(p []byte) bool {
	if !hasMethod(p) || p[levelOffset] >= 2 {
		return hasMethod(p)
	}
	end := methodOffset + int(p[0])
	if end < commonSize || end > len(p) {
		return false
	}
	var sum byte
	for _, b := range p[methodOffset:end] {
		sum += b
	}
	return sum == p[1]
}

func readHeader(file *wire.Buffer, at int64) (*header, error) {
	raw, err := file.At(at, commonSize)
	if archive.IsReadError(err) {
		return nil, err
	} else if !hasMethod(raw) {
		return nil, errNoHeader
	}
	level := raw[levelOffset]
	size, err := measure(file, at, level)
	if err == nil {
		raw, err = file.At(at, size)
	}
	if err != nil {
		return nil, err
	}
	f := &wire.Fields{Rest: raw[methodOffset+5:]}
	h := &header{method: string(raw[methodOffset+1:][:3]), data: at + int64(size), packed: int64(f.Uint(4)), size: int64(f.Uint(4))}
	stamp := f.Uint(4)
	f.Bytes(2)
	if level < 2 {
		h.modTime, h.name = wire.DOSTime(uint32(stamp)), string(f.Bytes(f.Int(1)))
	} else if stamp != 0 {
		h.modTime = time.Unix(int64(stamp), 0)
	}
	h.sum = uint32(f.Int(2))
	h.host = byte(f.Int(min(1, len(f.Rest))))
	sound := looksLikeHeader(raw)
	switch level {
	case 0:
		h.readUnixArea(f)
	case 1:
		base := methodOffset + int(raw[0])
		h.packed -= int64(size - base)
		if h.host == hostLHARK && h.method == "lh7" {
			h.method = "lh7 of LHARK" // which is another
		}
		sound = sound && h.readExtended(raw, base-2, 2)
	case 2:
		sound = h.readExtended(raw, 24, 2)
	case 3:
		sound = h.readExtended(raw, 28, 4)
	}
	if !sound || f.Short || h.packed < 0 || h.packed > archive.MaxFileSize {
		return nil, errBadHeader
	}
	return h, nil
}

// measure returns the size of a header with its extended ones.
func measure(file *wire.Buffer, at int64, level byte) (size int, err error) {
	number := func(offset, width int) int {
		var p []byte
		if err == nil {
			p, err = file.At(at+int64(offset), width)
		}
		return (&wire.Fields{Rest: p}).Int(width)
	}
	switch level {
	case 0, 1:
		size = methodOffset + number(0, 1)
		for next := int(level); next > 0 && size <= maxHeaderSize; size += next {
			next = number(size-2, 2)
		}
	case 2:
		if size = number(0, 2); number(23, 1) == hostOS68k {
			size += 2 // its LHA leaves the size's own bytes out
		}
	case 3:
		size = number(24, 4)
	}
	if err == nil && (size < commonSize || size > maxHeaderSize) {
		err = errBadHeader
	}
	return size, err
}

// readUnixArea reads what LHa for UNIX adds to a header of level 0.
func (h *header) readUnixArea(f *wire.Fields) {
	const size = 11
	if h.host != hostUnix || len(f.Rest) < size || f.Int(1) != 0 {
		h.host = 0
		return
	}
	h.modTime = time.Unix(int64(f.Uint(4)), 0)
	h.mode = wire.UnixMode(f.Int(2))
}

// readExtended reads the chain whose first size is at an offset in raw, and reports whether it is sound.
func (h *header) readExtended(raw []byte, offset, width int) bool {
	chain, sound := wire.Fields{Rest: raw}, true
	chain.Bytes(offset)
	for size := chain.Int(width); size != 0 && sound; size = chain.Int(width) {
		kind := chain.Int(1)
		at := len(raw) - len(chain.Rest)
		f := &wire.Fields{Rest: chain.Bytes(size - 1 - width)}
		if kind == extendedSum && len(f.Rest) >= 2 {
			sound = uint32(f.Int(2)) == crc16(crc16(crc16(0, raw[:at]), []byte{0, 0}), raw[at+2:])
		}
		h.readField(kind, f)
	}
	return sound && !chain.Short
}

func (h *header) readField(kind int, f *wire.Fields) {
	switch kind {
	case extendedName:
		h.name = string(f.Rest)
	case extendedFolder:
		h.folder = string(bytes.ReplaceAll(f.Rest, []byte{0xff}, []byte{'/'}))
	case extendedWideName:
		h.wideName = wide(f)
	case extendedWideFolder:
		h.wideFolder = strings.ReplaceAll(wide(f), "\uffff", "/")
	case extendedTimes:
		if _, modified := f.Uint(8), f.Uint(8); modified != 0 {
			h.modTime = wire.WindowsTime(modified)
		}
	case extendedUnixTime:
		h.modTime = time.Unix(int64(f.Uint(4)), 0)
	case extendedSizes:
		h.packed, h.size = int64(f.Uint(8)), int64(f.Uint(8))
	case extendedMode:
		if h.host != hostOS68k { // which puts its own bits there
			h.mode = wire.UnixMode(f.Int(2))
		}
	}
}

func wide(f *wire.Fields) string {
	var units []uint16
	for len(f.Rest) >= 2 {
		units = append(units, uint16(f.Int(2)))
	}
	return string(utf16.Decode(units))
}

func (h *header) entry() *archive.Entry {
	// A name may come in UTF-16 while its folder does not; each element is decoded by itself.
	folder, name := h.folder, h.name
	if h.wideFolder != "" {
		folder = h.wideFolder
	}
	if h.wideName != "" {
		name = h.wideName
	}
	if folder != "" && !strings.HasSuffix(folder, "/") {
		folder += "/"
	}
	name, _, _ = strings.Cut(name, "\x00") // the Amiga keeps a comment there
	e := &archive.Entry{Name: folder + name, Mode: h.mode.Perm(), ModTime: h.modTime}
	e.Unicode = (folder == "" || h.wideFolder != "") && (name == "" || h.wideName != "")
	switch {
	case h.method != "lhd":
	case h.mode.Type() == fs.ModeSymlink:
		e.Mode = h.mode
		e.Name, e.Target = cutLink(e.Name)
	default:
		e.Mode |= fs.ModeDir
	}
	return e
}

// cutLink splits "name|target". A bar after a high byte may be the second byte of ポ, so it counts only if there is no other.
func cutLink(both string) (name, target string) {
	for i := 1; i < len(both); i++ {
		if both[i] == '|' && both[i-1] < 0x80 {
			return both[:i], both[i+1:]
		}
	}
	name, target, _ = strings.Cut(both, "|")
	return name, target
}
