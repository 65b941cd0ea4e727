package detect

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/utf8fs/utf8fs/codec"
)

const (
	blockSize   = 256 << 10
	overlapSize = 4 << 10 // a block ends at a safe boundary within so many bytes past its size
	batchSize   = 64      // the blocks that are counted side by side before they are added up
)

// A source returns size bytes from offset, in buf if it has to copy them.
type source func(buf *workspace, offset int64, size int) ([]byte, error)

// A workspace holds the memory that counting a block needs.
type workspace struct {
	data  []byte
	lines []span
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Load builds the tables that the first legacy text would otherwise wait for.
func Load() {
	readers()
	for c := range multiByte.all() {
		sizeTables[c]()
	}
}

// Examine returns what data says about its own encoding.
func Examine(data []byte) Evidence {
	e, _ := examine(int64(len(data)), func(_ *workspace, offset int64, size int) ([]byte, error) {
		return data[offset:][:size], nil
	})
	return e
}

// ExamineAt is [Examine] for the first size bytes of src. It takes bounded
// memory, stops once the file proves binary, and may read in parallel.
func ExamineAt(src io.ReaderAt, size int64) (Evidence, error) {
	return examine(size, func(w *workspace, offset int64, size int) ([]byte, error) {
		if cap(w.data) < size {
			w.data = make([]byte, size)
		}
		n, err := src.ReadAt(w.data[:size], offset)
		if n == size {
			return w.data[:size], nil
		}
		if err == nil || errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	})
}

// An examination is the state of one pass over a file.
type examination struct {
	blockStats
	read    source
	size    int64
	unicode *codec.Encoding // what a BOM or the width of the code units shows
	bom     bool

	head         headStats
	wideTextness textness
	longestLine  []byte // the start of it
	opening      []byte // the start of the first block with such lines
	longestSize  int
	spelling     spelling // of the best reading
	utf8Words    bool     // some legacy lines have words in them that are plainly UTF-8

	scorer       *scorer // nil until there is a legacy line
	scoredBlocks int     // blocks with such lines
	firstLines   []byte  // the first of those lines, for chardetTieBreak
	noOtherLines bool    // firstLines has all of them
}

func examine(size int64, read source) (Evidence, error) {
	x := examination{read: read, size: size}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	head, err := read(w, 0, int(min(size, headSize)))
	if err != nil {
		return Evidence{}, err
	}
	x.checkHead(head)
	// A rotated log opens with a hole, but so do disk images that are too large to read for nothing.
	if size > headSize && leadingNULs(head) == headSize {
		tail, err := read(w, size-headSize, headSize)
		if err != nil {
			return Evidence{}, err
		}
		end := narrowHeadStats(tail).controlCounts
		x.binary = end.size == 0 || end.provesBinary()
	}

	// One block at a time while statistics have something to learn, else many.
	for offset, scoring := int64(0), true; offset < size && !x.binary; {
		if scoring {
			err = x.scoreBlock(w, offset)
			offset, scoring = offset+blockSize, x.needsScoring()
		} else {
			offset, scoring, err = x.countBatch(offset)
		}
		if err != nil {
			return Evidence{}, err
		}
	}
	return x.evidence(), nil
}

func (x *examination) isWide() bool { return x.unicode != nil && x.unicode.Unit() > 1 }

func (x *examination) needsScoring() bool {
	const mostBlocks = 4 // for a file that keeps repeating a few segments
	return x.scorer != nil && !x.scorer.oneLeft() && x.scoredBlocks < mostBlocks
}

// scoreBlock counts the block at offset and prices its text.
func (x *examination) scoreBlock(w *workspace, offset int64) error {
	data, err := x.fetch(w, offset)
	if err != nil {
		return err
	}
	block := x.trim(data, offset)
	var s blockStats
	x.countBlock(&s, w, block, 0)
	if s.legacy && !s.binary {
		x.keepSamples(block, w.lines, s.controlCounts)
		if x.scorer == nil {
			x.scorer = newScorer()
		}
		x.scoredBlocks++
		s.noteBytes(block, w.lines)
		x.scorer.addLines(block, w.lines)
		x.scorer.addRareBytes(block, w.lines, s.high)
		if !x.utf8Words && x.scorer.mayBeUTF8() {
			x.utf8Words = holdsUTF8Words(block, w.lines)
		}
		survivors := x.scorer.survivors()
		s.tallies.count(block, w.lines, survivors, noLimit)
		s.tallies.spotCheck(block, w.lines, ^survivors)
		if x.scoredBlocks == 1 && !x.scorer.obvious {
			sofar := Evidence{prices: x.scorer.prices(), possible: x.scorer.alive}
			x.spelling = readers()[sofar.likeliest()].checkSpelling(block, w.lines)
		}
		if x.firstLines == nil && !x.scorer.oneLeft() {
			x.firstLines = copyFirstLines(block, w.lines)
			x.noOtherLines = x.size <= blockSize && len(x.firstLines) < mostChardetInput
		}
	}
	x.merge(&s)
	return nil
}

func (x *examination) checkHead(head []byte) {
	if x.unicode, x.bom = wideEncoding(head); x.unicode != nil {
		x.wideTextness = wideStatsOf(x.unicode, head).textness()
		return
	}
	if bytes.HasPrefix(head, utf8BOM) {
		x.unicode, x.bom = codec.UTF8, true
	}
	x.head = narrowHeadStats(head)
	x.binary = x.head.controlCounts.provesBinary() || hasSignature(head)
}

func (x *examination) countBlock(s *blockStats, w *workspace, block []byte, sole set) {
	if x.isWide() {
		s.countWide(x.unicode, block)
	} else {
		w.lines = s.countNarrow(block, w.lines[:0], sole)
	}
}

// countBatch counts the blocks from offset on, for the candidates that are
// left. It stops before the file's first legacy block, which needs scoring.
func (x *examination) countBatch(offset int64) (next int64, scoreBlock bool, err error) {
	var follow, sole set
	if x.scorer != nil {
		follow = x.scorer.survivors()
		if bases := follow &^ extensions; bases == only(bases.first()) && bases&^multiByte == 0 {
			sole = follow
		}
	}
	batch := make([]blockStats, min(batchSize, (x.size-offset+blockSize-1)/blockSize))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i := range batch {
		at := offset + int64(i)*blockSize
		group.Go(func() error {
			w := workspaces.Get().(*workspace)
			defer workspaces.Put(w)
			data, err := x.fetch(w, at)
			if err != nil {
				return err
			}
			s, block := &batch[i], x.trim(data, at)
			if x.countBlock(s, w, block, sole); s.legacy && !s.binary {
				s.tallies.count(block, w.lines, follow, noLimit)
				if follow&^multiByte != 0 {
					s.noteBytes(block, w.lines)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, false, err
	}
	for i := range batch {
		if batch[i].legacy && x.scorer == nil {
			return offset, true, nil
		}
		x.merge(&batch[i])
		offset += blockSize
	}
	return offset, false, nil
}

// fetch reads the block at offset with the overlap after it.
func (x *examination) fetch(w *workspace, offset int64) ([]byte, error) {
	return x.read(w, offset, int(min(x.size-offset, blockSize+overlapSize)))
}

// trim moves both ends of a fetched block forward to a safe boundary. Two blocks
// see the same overlap between them, so they agree on it.
func (x *examination) trim(data []byte, offset int64) []byte {
	start, end := 0, len(data)
	if offset > 0 {
		start = x.safeBoundary(data[:min(len(data), overlapSize)])
	}
	if len(data) > blockSize {
		end = blockSize + x.safeBoundary(data[blockSize:])
	}
	return data[start:end]
}

// safeBoundary returns a place in overlap that is inside no character and no CRLF.
func (x *examination) safeBoundary(overlap []byte) int {
	if len(overlap) < overlapSize {
		return len(overlap) // the end of the file
	}
	if x.isWide() {
		for i, unit := 0, x.unicode.Unit(); i < len(overlap); i += unit {
			if r := unitAt(x.unicode, overlap[i:]); r != '\n' && (r < 0xDC00 || r > 0xDFFF) {
				return i
			}
		}
		return len(overlap)
	}
	if i := bytes.IndexByte(overlap, '\n'); i >= 0 {
		return i + 1
	}
	for i, b := range overlap {
		if b < '0' { // never a trail byte
			return i
		}
	}
	// One long run. Unless it is UTF-8, the best bet is that it began at an even offset.
	for i := range utf8.UTFMax {
		end := len(overlap) - 1
		for end > len(overlap)-utf8.UTFMax && !utf8.RuneStart(overlap[end]) {
			end--
		}
		if utf8.Valid(overlap[i:end]) {
			return i
		}
	}
	return 0
}
