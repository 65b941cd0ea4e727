package records

import (
	"bytes"
	"io"
	"sync"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// A follower measures a file just behind the reader that examines it, while its
// bytes are still in a cache. So a slow disk is read once, and a zip entry unpacked
// once, if the whole file has the form that its start has.
type follower struct {
	src  io.ReaderAt
	form codec.Form
	step int64

	mu    sync.Mutex
	index *codec.Index // nil if there is nothing to measure
}

// leastStep is a small part of what a zip's cache holds.
const leastStep = 2 << 20

func (f *Forms) measureAlong(r *Record, m *memory, src io.ReaderAt) *follower {
	w := &follower{src: src}
	if r.Version.Size < 2*leastStep {
		return w
	}
	head, err := ReadAll(src, SmallFile)
	if err != nil {
		return w // the reader meets it again
	}
	end := bytes.LastIndexByte(head, '\n') + 1
	if end%2 == 1 && head[end] == 0 {
		end++ // the rest of an LF in UTF-16LE
	}
	trial := Record{Version: r.Version, path: r.path, seen: newExamined(r.path, r.Version, detect.Examine(head[:end]), head)}
	if e := trial.Evidence(); e.ASCII() || e.Binary() || m.pin != nil && e.Contradicts(m.pin) {
		return w
	}
	if f.decide(&trial, m, src); trial.Converted() {
		// Each step copies the index, so their number is bounded.
		w.form, w.step = trial.Form, max(leastStep, r.Version.Size/128)
		w.index, _ = w.form.Measure(src, SmallFile)
	}
	return w
}

func (w *follower) ReadAt(p []byte, off int64) (int, error) {
	if w.mu.TryLock() { // the other readers go on
		if w.index != nil && off >= w.index.StoredSize()+w.step {
			w.index, _ = w.index.Extend(w.src, off) // with none, the file is measured afterwards
		}
		w.mu.Unlock()
	}
	return w.src.ReadAt(p, off)
}
