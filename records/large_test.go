package records_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/records"
)

// packed can only be read unchecked, and there only at its start.
type packed struct{ start []byte }

func (packed) ReadAt([]byte, int64) (int, error) { return 0, io.ErrNoProgress }

func (p packed) Unchecked() io.ReaderAt { return bytes.NewReader(p.start) }

func TestLargeFileTakesItsFormFromAllOfIt(t *testing.T) {
	const times = 90_000 // past the size from which it is measured on the way
	const data = "\x00\x01\x02\x03\x04\x05\x06\x00\x10\xff"
	text := strings.Repeat(chinese, times)
	for name, tc := range map[string]struct{ stored, view, form string }{
		"one form":            {encode(t, "gbk,crlf", text), text, "gbk,crlf"},
		"wide":                {encode(t, "utf-16le,bom,crlf", text), text, "utf-16le,bom,crlf"},
		"CRLF in a last line": {encode(t, "gbk,lf", text) + "a\r\n", text + "a\n", "gbk,crlf"},
		"a late NUL":          {encode(t, "gbk,lf", text) + "\x00", text + "\x00", "gbk,lf"},
		"late data":           {encode(t, "gbk,lf", text) + data, encode(t, "gbk,lf", text) + data, records.AsWritten.String()},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t, map[string]string{"f.c": tc.stored}, records.Options{})
			r, view := tr.lookup("f.c"), make([]byte, len(tc.view)+1)
			n, err := r.ReadAt(strings.NewReader(tc.stored), view, 0)
			if err != nil || r.Form.String() != tc.form || r.Size != int64(n) || string(view[:n]) != tc.view {
				t.Errorf("%s of %d bytes, of which %d were read, %v; want %s of %d", r.Form, r.Size, n, err, tc.form, len(tc.view))
			}
		})
	}
}

func TestPackedBinaryIsNotUnpackedForItsSize(t *testing.T) {
	tr := newTree(t, map[string]string{"film": strings.Repeat("\x00film", 4<<20)}, records.Options{})
	r, err := tr.Lookup("film", tr.version("film"), packed{tr.fsys["film"].Data[:records.SmallFile]})
	if must(t, err); !r.Binary() || r.Size != 20<<20 {
		t.Errorf("it is %s of %d bytes", r.EncodingName(), r.Size)
	}
}
