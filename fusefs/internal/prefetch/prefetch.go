// Package prefetch measures files before a program needs their sizes. It only
// fills the records, so nothing depends on it but speed.
//
// A program that searches a tree earns credit with each file that it is first to
// need. That is spent on answering lookups along with a listing, and on measuring
// the folders around it on another core: without that, a first rg takes 1.23 times
// as long. Version control does not need a file's form at all, so what it finds is
// measured once it pauses: otherwise a first git status takes twice as long.
package prefetch

import (
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// creditPerFile is how many files may be measured ahead of need for each that a program is first to need.
	creditPerFile = 3
	// Listings answer lookups from leastCredit on. Walking the folders leaves them reserve.
	leastCredit, reserve, mostCredit = 48, 96, 1024
	// searchPause is how long after its last new file a program still counts as searching.
	searchPause = 200 * time.Millisecond
	// workPause is how long after that it counts as at work.
	workPause = 20 * time.Millisecond
)

// Prefetcher measures the files of one source.
type Prefetcher struct {
	src *source.Source
	// order lists a folder as programs meet its entries.
	order func([]source.Entry) []source.Entry

	mu sync.Mutex
	// program is the one that was last first to need a file, at last.
	program string
	credit  int
	last    time.Time
	// entered holds the folders that the program or the walk has begun on.
	entered map[string]bool
	walking atomic.Bool

	// later holds the paths that version control has found, the last of them at added.
	later   []string
	added   time.Time
	working bool
}

// New returns the prefetcher of a source.
func New(src *source.Source, order func([]source.Entry) []source.Entry) *Prefetcher {
	return &Prefetcher{src: src, order: order, entered: map[string]bool{}}
}

// Earn notes that a program is first to need a file, and reports whether it has credit to spare.
func (p *Prefetcher) Earn(program string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if program != p.program || time.Since(p.last) > searchPause {
		p.program, p.credit = program, 0
		clear(p.entered)
	}
	p.credit, p.last = min(p.credit+creditPerFile, mostCredit), time.Now()
	return p.credit > 2*reserve
}

// Spend pays for one file, and reports whether any credit is left.
func (p *Prefetcher) Spend() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.credit--
	return p.credit > 0
}

// Searcher returns the program that is going through one file after another, or "".
func (p *Prefetcher) Searcher() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.credit < leastCredit || time.Since(p.last) > searchPause {
		return ""
	}
	return p.program
}

// spare spends credit only if there is plenty, and the program is still at work.
func (p *Prefetcher) spare() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	ok := p.credit > reserve && time.Since(p.last) < workPause
	if ok {
		p.credit--
	}
	return ok
}

// enter reports whether nobody has begun on a folder yet.
func (p *Prefetcher) enter(dir string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	entered := p.entered[dir]
	p.entered[dir] = true
	return !entered
}

// Around starts to measure the folders around one that is being listed, unless that is under way.
func (p *Prefetcher) Around(dir string) {
	if !p.enter(dir) || !p.walking.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer p.walking.Store(false)
		for ok := p.walk(dir, true); ok && dir != "."; ok = p.walk(dir, p.enter(dir)) {
			dir = path.Dir(dir)
		}
	}()
}

// walk measures the small files below dir, and those in it if asked, and reports whether to go on.
func (p *Prefetcher) walk(dir string, files bool) bool {
	entries, _ := p.src.ListNearby(dir) // the program meets any error itself
	// The program starts at the other end.
	for _, e := range slices.Backward(p.order(entries)) {
		switch name := path.Join(dir, e.Name); {
		case e.Type == syscall.S_IFREG && files:
			if !p.spare() {
				return false
			}
			p.measure(name)
		case e.Type == syscall.S_IFDIR && !records.Foreign(e.Name) && p.enter(name):
			if !p.spare() || !p.walk(name, true) {
				return false
			}
		}
	}
	return true
}

func (p *Prefetcher) measure(path string) {
	file, err := p.src.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsRegular() && info.Size <= records.SmallFile {
		p.src.Forms.Prepare(path, info.Version, file)
	}
}

// Later measures a file once version control has stopped finding new ones.
func (p *Prefetcher) Later(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.later, p.added = append(p.later, path), time.Now(); !p.working {
		p.working = true
		go func() {
			for path, ok := p.next(); ok; path, ok = p.next() {
				p.measure(path)
			}
		}()
	}
}

func (p *Prefetcher) next() (path string, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for time.Since(p.added) < workPause {
		p.mu.Unlock()
		time.Sleep(workPause)
		p.mu.Lock()
	}
	if p.working = len(p.later) > 0; !p.working {
		p.later = nil
		return "", false
	}
	path, p.later = p.later[0], p.later[1:]
	return path, true
}
