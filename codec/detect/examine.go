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
	blockSize = 256 << 10
	seamSize  = 4 << 10 // a block ends at a clean place within so many bytes past its size
	batchSize = 64      // the blocks that are surveyed side by side before they are added up
)

// A source returns size bytes from offset, in buf if it has to copy them.
type source func(buf *workspace, offset int64, size int) ([]byte, error)

// A workspace holds the memory that surveying a block needs.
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
	survey
	read    source
	size    int64
	unicode *codec.Encoding // what a BOM or the width of the code units shows
	bom     bool

	head         headLook
	wideTextness textness
	longestLine  []byte // the start of it
	opening      []byte // the start of the first block with such lines
	longestSize  int
	spelling     spelling // of the best reading
	utf8Words    bool     // some legacy lines have words in them that are plainly UTF-8

	contest      *contest // nil until there is a legacy line
	studied      int      // blocks with such lines
	witness      []byte   // some of those lines
	wholeWitness bool     // all of them
}

func examine(size int64, read source) (Evidence, error) {
	x := examination{read: read, size: size}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	head, err := read(w, 0, int(min(size, headSize)))
	if err != nil {
		return Evidence{}, err
	}
	x.lookAtHead(head)
	// A rotated log opens with a hole, but so do disk images that are too large to read for nothing.
	if size > headSize && leadingNULs(head) == headSize {
		tail, err := read(w, size-headSize, headSize)
		if err != nil {
			return Evidence{}, err
		}
		end := lookAtNarrowHead(tail).strays
		x.binary = end.size == 0 || end.provesBinary()
	}

	// One block at a time while statistics have something to learn, else many.
	for offset, studying := int64(0), true; offset < size && !x.binary; {
		if studying {
			err = x.study(w, offset)
			offset, studying = offset+blockSize, x.learning()
		} else {
			offset, studying, err = x.surveyBatch(offset)
		}
		if err != nil {
			return Evidence{}, err
		}
	}
	return x.evidence(), nil
}

func (x *examination) isWide() bool { return x.unicode != nil && x.unicode.Unit() > 1 }

func (x *examination) learning() bool {
	const patience = 4 // blocks, for a file that keeps repeating a few pieces
	return x.contest != nil && !x.contest.settled() && x.studied < patience
}

// study surveys the block at offset and prices its text.
func (x *examination) study(w *workspace, offset int64) error {
	data, err := x.fetch(w, offset)
	if err != nil {
		return err
	}
	block := x.trim(data, offset)
	var s survey
	x.surveyBlock(&s, w, block, 0)
	if s.legacy && !s.binary {
		x.keepSamples(block, w.lines, s.strays)
		if x.contest == nil {
			x.contest = newContest()
		}
		x.studied++
		s.noteBytes(block, w.lines)
		x.contest.addLines(block, w.lines)
		x.contest.addRareBytes(block, w.lines, s.high)
		if !x.utf8Words && x.contest.mayBeUTF8() {
			x.utf8Words = holdsUTF8Words(block, w.lines)
		}
		survivors := x.contest.survivors()
		s.tallies.count(block, w.lines, survivors, exactly)
		s.tallies.spotCheck(block, w.lines, ^survivors)
		if x.studied == 1 && !x.contest.obvious {
			sofar := Evidence{prices: x.contest.prices(), possible: x.contest.alive}
			x.spelling = readers()[sofar.likeliest()].checkSpelling(block, w.lines)
		}
		if x.witness == nil && !x.contest.settled() {
			x.witness = testimony(block, w.lines)
			x.wholeWitness = x.size <= blockSize && len(x.witness) < mostTestimony
		}
	}
	x.merge(&s)
	return nil
}

func (x *examination) lookAtHead(head []byte) {
	if x.unicode, x.bom = wideEncoding(head); x.unicode != nil {
		x.wideTextness = lookAt(x.unicode, head).textness()
		return
	}
	if bytes.HasPrefix(head, utf8BOM) {
		x.unicode, x.bom = codec.UTF8, true
	}
	x.head = lookAtNarrowHead(head)
	x.binary = x.head.strays.provesBinary() || hasSignature(head)
}

func (x *examination) surveyBlock(s *survey, w *workspace, block []byte, sole set) {
	if x.isWide() {
		s.wide(x.unicode, block)
	} else {
		w.lines = s.narrow(block, w.lines[:0], sole)
	}
}

// surveyBatch surveys the blocks from offset on, for the candidates that are
// left. It stops before the file's first legacy block, which needs studying.
func (x *examination) surveyBatch(offset int64) (next int64, study bool, err error) {
	var follow, sole set
	if x.contest != nil {
		follow = x.contest.survivors()
		if bases := follow &^ extensions; bases == only(bases.first()) && bases&^multiByte == 0 {
			sole = follow
		}
	}
	surveys := make([]survey, min(batchSize, (x.size-offset+blockSize-1)/blockSize))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i := range surveys {
		at := offset + int64(i)*blockSize
		group.Go(func() error {
			w := workspaces.Get().(*workspace)
			defer workspaces.Put(w)
			data, err := x.fetch(w, at)
			if err != nil {
				return err
			}
			s, block := &surveys[i], x.trim(data, at)
			if x.surveyBlock(s, w, block, sole); s.legacy && !s.binary {
				s.tallies.count(block, w.lines, follow, exactly)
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
	for i := range surveys {
		if surveys[i].legacy && x.contest == nil {
			return offset, true, nil
		}
		x.merge(&surveys[i])
		offset += blockSize
	}
	return offset, false, nil
}

// fetch reads the block at offset with the seam after it.
func (x *examination) fetch(w *workspace, offset int64) ([]byte, error) {
	return x.read(w, offset, int(min(x.size-offset, blockSize+seamSize)))
}

// trim moves both ends of a fetched block forward to a clean place. Two blocks
// see the same seam between them, so they agree on it.
func (x *examination) trim(data []byte, offset int64) []byte {
	start, end := 0, len(data)
	if offset > 0 {
		start = x.cleanPlace(data[:min(len(data), seamSize)])
	}
	if len(data) > blockSize {
		end = blockSize + x.cleanPlace(data[blockSize:])
	}
	return data[start:end]
}

// cleanPlace returns a place in seam that is inside no character and no CRLF.
func (x *examination) cleanPlace(seam []byte) int {
	if len(seam) < seamSize {
		return len(seam) // the end of the file
	}
	if x.isWide() {
		for i, unit := 0, x.unicode.Unit(); i < len(seam); i += unit {
			if r := unitAt(x.unicode, seam[i:]); r != '\n' && (r < 0xDC00 || r > 0xDFFF) {
				return i
			}
		}
		return len(seam)
	}
	if i := bytes.IndexByte(seam, '\n'); i >= 0 {
		return i + 1
	}
	for i, b := range seam {
		if b < '0' { // never a trail byte
			return i
		}
	}
	// One long run. Unless it is UTF-8, the best bet is that it began at an even offset.
	for i := range utf8.UTFMax {
		end := len(seam) - 1
		for end > len(seam)-utf8.UTFMax && !utf8.RuneStart(seam[end]) {
			end--
		}
		if utf8.Valid(seam[i:end]) {
			return i
		}
	}
	return 0
}
