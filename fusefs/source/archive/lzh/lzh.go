// Package lzh reads the archives of LArc, LHarc, LHA and their descendants.
package lzh

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// Kind is lzh.
var Kind = archive.Kind{
	Name: "lzh", Extensions: []string{".lzh", ".lha", ".lzs"},
	Starts: looksLikeHeader, Find: find, List: list, Backslashes: true,
	// 設定ファイルを読み込んで、その内容を表示します, in Shift_JIS
	Typical: "\x90\xdd\x92\xe8\x83t\x83@\x83C\x83\x8b\x82\xf0\x93\xc7\x82\xdd\x8d\x9e\x82\xf1\x82\xc5\x81A" +
		"\x82\xbb\x82\xcc\x93\xe0\x97e\x82\xf0\x95\\\x8e\xa6\x82\xb5\x82\xdc\x82\xb7\n",
}

// find takes the last archive that starts in the stub, since some self-extractors keep their own messages in an earlier one.
func find(file *io.SectionReader, stub []byte) (start int64, found bool) {
	headers, from := wire.NewBuffer(file), int64(0)
	for match := range wire.Matches(stub, "-l") {
		at := int64(match - methodOffset)
		if at < from {
			continue
		}
		for from = at; from < int64(len(stub)); {
			h, err := readHeader(headers, from)
			if err != nil {
				break
			}
			start, found, from = at, true, h.end()
		}
		if from > at && (from >= int64(len(stub)) || stub[from] != 0) {
			break
		}
	}
	if found && wasHeader(stub) {
		return 0, true // so that the first entry is not silently taken for a stub
	}
	return start, found
}

// wasHeader reports whether p starts with a damaged header, or a wiped one.
func wasHeader(p []byte) bool {
	marks := 0
	for i, mark := range []byte("-lh.-") {
		if p[methodOffset+i] == mark {
			marks++
		}
	}
	return marks >= 3 || [commonSize]byte(p) == [commonSize]byte{}
}

func list(in *archive.Input) error {
	headers := wire.NewBuffer(in)
	for at := in.Start; ; {
		h, err := readHeader(headers, at)
		if errors.Is(err, errNoHeader) {
			return checkEnd(in, headers, at)
		} else if err != nil {
			return err
		}
		if err := in.Add(newEntry(in, h)); err != nil {
			return err
		}
		if at = h.end(); at >= in.Size() {
			return nil
		}
	}
}

// checkEnd tells the end, which transfers have often padded with junk, from a destroyed header.
func checkEnd(in *archive.Input, headers *wire.Buffer, at int64) error {
	rest, err := headers.At(at, int(min(in.Size()-at, archive.StubSize)))
	switch {
	case err != nil:
		return err
	case at == in.Start && string(rest) != "\x00":
		return fmt.Errorf("%w, or not an lzh at all", archive.ErrDamaged)
	case rest[0] != 0 && strings.Trim(string(rest), "\x1a\x00") != "":
		return errBadHeader
	}
	for from := at; from < in.Size(); from += archive.StubSize / 2 {
		rest, _ = headers.At(from, int(min(in.Size()-from, archive.StubSize)))
		for match := range wire.Matches(rest, "-l") {
			if match >= methodOffset && looksLikeHeader(rest[match-methodOffset:]) {
				return errBadHeader
			}
		}
	}
	return nil
}

// A method makes the decoder of an entry, and says how far that looks back.
type method struct {
	newDecoder func(*lz.Bits) lz.Decode // nil for stored bytes
	history    int
}

func methodOf(name string) (m method, known bool) {
	switch name {
	case "lh0", "lz4", "pm0", "lhd":
	case "lzs":
		m = method{newDecoder: newLZSDecoder}
	case "lz5":
		m = method{newDecoder: newLZ5Decoder}
	case "lh1":
		m = method{newAdaptiveDecoder, 4 << 10}
	case "lh4", "lh5":
		m = staticMethod(14, 4)
	case "lh6":
		m = staticMethod(16, 5)
	case "lh7":
		m = staticMethod(17, 5)
	case "lhx":
		m = staticMethod(20, 5)
	default:
		return m, false
	}
	return m, true
}

func newEntry(in *archive.Input, h *header) *archive.Entry {
	e := h.entry()
	m, known := methodOf(h.method)
	switch {
	case h.method == "lhd":
		return e
	case h.end() > in.Size():
		e.Err = archive.ErrCut
	case h.size == 0 && h.sum != 0:
		e.Err = archive.ErrWrongSum
	case h.size == 0:
	case !known:
		e.Err = fmt.Errorf("%w %q", archive.ErrMethod, h.method)
	case m.newDecoder == nil && h.size != h.packed:
		e.Err = fmt.Errorf("%w: %d bytes cannot unpack to %d", archive.ErrChecksum, h.packed, h.size)
	default:
		e.Stream = m.stream(io.NewSectionReader(in, h.data, h.packed), h)
	}
	if e.Size = h.size; e.Stream != nil && h.host == hostMac {
		takeDataFork(e, h.name)
	}
	return e
}

func (m method) stream(packed *io.SectionReader, h *header) *archive.Stream {
	size := h.size
	s := &archive.Stream{Size: size, Update: crc16, Sum: h.sum, Memory: min(size, int64(3*m.history))}
	if m.newDecoder == nil {
		s.Access = archive.Anywhere
	}
	s.Open = func(at archive.Restart) (io.Reader, error) {
		skip := at.From.UncompressedOffset
		rest := io.NewSectionReader(packed, skip, packed.Size()-skip)
		if m.newDecoder == nil {
			return rest, nil
		}
		bits := lz.NewBits(rest, rest.Size(), lz.HighFirst)
		return lz.NewReader(bits, m.newDecoder(bits), m.history, size), nil
	}
	return s
}
