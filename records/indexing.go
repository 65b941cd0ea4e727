package records

import (
	"bytes"
	"io"
	"sync"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// An indexingReader builds a file's index just behind the reads that examine it, while
// its bytes are still in a cache. So a slow disk is read once, and a zip entry unpacked
// once, if the whole file has the form that its start has.
type indexingReader struct {
	src  io.ReaderAt
	form codec.Form
	step int64

	mu    sync.Mutex
	index *codec.Index // nil if there is nothing to measure
}

// leastStep is a small part of what a zip's cache holds.
const leastStep = 2 << 20

// indexWhileReading guesses the form from the file's start. lookupLarge drops the index if the guess was wrong.
func (f *Forms) indexWhileReading(r *Record, m *ledgerEntry, src io.ReaderAt) *indexingReader {
	ir := &indexingReader{src: src}
	if r.Version.Size < 2*leastStep {
		return ir
	}
	head, err := ReadAll(src, SmallFile)
	if err != nil {
		return ir // the reader meets it again
	}
	end := bytes.LastIndexByte(head, '\n') + 1
	if end%2 == 1 && head[end] == 0 {
		end++ // the rest of an LF in UTF-16LE
	}
	trial := Record{Version: r.Version, path: r.path, seen: newExamined(r.path, r.Version, detect.Examine(head[:end]), head)}
	if e := trial.Evidence(); e.ASCII() || e.Binary() || m.pin != nil && e.Contradicts(m.pin) {
		return ir
	}
	if f.decide(&trial, m, src); trial.Converted() {
		// Each step copies the index, so their number is bounded.
		ir.form, ir.step = trial.Form, max(leastStep, r.Version.Size/128)
		ir.index, _ = ir.form.Measure(src, SmallFile)
	}
	return ir
}

func (ir *indexingReader) ReadAt(p []byte, off int64) (int, error) {
	if ir.mu.TryLock() { // the other readers go on
		if ir.index != nil && off >= ir.index.StoredSize()+ir.step {
			ir.index, _ = ir.index.Extend(ir.src, off) // with none, the file is measured afterwards
		}
		ir.mu.Unlock()
	}
	return ir.src.ReadAt(p, off)
}
