package codec

import (
	"errors"
	"io"
)

// NewReader returns a reader of the view of stored. It uses a fixed amount of
// memory. Unless the form has a BOM or a Syntax, it passes on each line as soon
// as it is complete.
func (f Form) NewReader(stored io.Reader) io.Reader {
	return &reader{
		decoder: decoder{Form: f},
		src:     stored,
		stored:  make([]byte, 0, 2*blockSize+lookahead),
		inHead:  f.BOM || f.declares(),
	}
}

type reader struct {
	decoder
	src    io.Reader
	err    error  // from src
	stored []byte // read but not decoded
	out    sink
	unread []byte // the end of out.text
	inHead bool
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.fill()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// fill reads once, and decodes as much as no later byte can change.
func (r *reader) fill() {
	var n int
	n, r.err = r.src.Read(r.stored[len(r.stored):cap(r.stored)])
	r.stored = r.stored[:len(r.stored)+n]

	limit, last := len(r.stored), errors.Is(r.err, io.EOF)
	if !last {
		if r.inHead && limit < blockSize+lookahead {
			return
		}
		if limit = r.decodableLen(n); r.declares() {
			limit = len(r.stored) - lookahead // the end may have a modeline
		}
	}
	r.out.text = r.out.text[:0]
	n, r.inHead = r.stretch(&r.out, r.stored, limit, ends{r.inHead, last}), false
	r.stored = r.stored[:copy(r.stored, r.stored[n:])]
	r.unread = r.out.text
}

// decodableLen returns the end of the last line within the fresh bytes, or else of the
// bytes that have their lookahead.
func (r *reader) decodableLen(fresh int) int {
	unit := r.Encoding.unit
	for end := len(r.stored) / unit * unit; end > len(r.stored)-min(fresh, lookahead); end -= unit {
		if _, ending := r.cutEnding(r.stored[:end]); ending != Keep {
			return end
		}
	}
	return len(r.stored) - lookahead
}
