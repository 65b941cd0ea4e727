//go:build linux

package fusefs

import (
	"errors"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Many programs save by removing the original, or moving it away, and making a
// new file. A ghost is what the mount remembers of the original for that case.

const (
	ghostAge = 5 * time.Second
	// The oldest ghosts give way beyond these.
	ghostCount = 1 << 16
	ghostBytes = 64 << 20
	// A ghost above this size holds the file open instead of its bytes.
	ghostInMemory = 1 << 20
)

type ghost struct {
	file   *file
	path   string
	record *records.Record
	info   source.Info
	made   time.Time
	// ofTemp says that the file was itself made a moment ago, so its name may be used again for the next.
	ofTemp bool
	// One of these has the stored bytes, unless the file is plain and stays so whatever is written.
	bytes    []byte
	open     *source.Handle
	metadata *source.Metadata
}

// haunt makes the ghost of a refreshed file. It is nil for a file that has no form to pass on.
func (m *mount) haunt(f *file, path string, always bool) *ghost {
	if !f.isRegular() || records.InRepository(path) || m.measure(f) != nil {
		return nil
	}
	g := &ghost{file: f, path: path, record: f.record, info: f.info, made: time.Now()}
	if t, ok := m.temps.Peek(f.info.ID); ok {
		g.ofTemp = !t.inherited && t.isFresh(f, tempForOldName)
	}
	if !always && g.record.Size == 0 && !g.record.Saved && !g.record.Converted() {
		return nil
	}
	if !always && !g.record.Converted() && !g.record.ASCII() {
		return g
	}
	var err error
	if held, ok := f.data.(*source.Handle); ok {
		g.open = held.Share()
	} else if g.open, err = at(m, f, func(path string) (*source.Handle, error) { return m.src.Root.OpenFile(path, unix.O_RDONLY) }); err != nil {
		return nil
	}
	g.metadata, _ = g.open.Metadata(f.info) // the bytes matter more than an xattr that cannot be read
	// A network file system would keep a deleted file that is open under another name.
	if g.info.Size <= ghostInMemory {
		if _, err := g.stored(); err != nil {
			return nil
		}
	}
	return g
}

func (g *ghost) stored() (_ []byte, err error) {
	if g.open != nil {
		if g.record.Size > source.MaxRewrite {
			return nil, source.ErrTooLarge
		}
		g.bytes, err = records.ReadAll(g.open, g.info.Size)
		g.release()
	}
	return g.bytes, err
}

// release is fine for a nil ghost.
func (g *ghost) release() {
	if g != nil && g.open != nil {
		_ = g.open.Close()
		g.open = nil
	}
}

func (g *ghost) cost() int {
	if g.open != nil {
		return ghostInMemory
	}
	return len(g.bytes)
}

// savedForm is the form to remember when the ghost's bytes come back.
func (g *ghost) savedForm() codec.Form {
	if g.record.Saved {
		return g.record.Form
	}
	return codec.Form{}
}

// restore puts the ghost's file back at its path.
func (m *mount) restore(g *ghost) error {
	stored, err := g.stored()
	if err = errors.Join(err, m.src.Root.MkdirAll(path.Dir(g.path), 0o755)); err != nil {
		return err
	}
	place, err := m.src.Root.Locate(g.path)
	if err != nil {
		return err
	}
	defer place.Close()
	open, err := place.Open(unix.O_RDWR|unix.O_CREAT, 0o600)
	if err != nil {
		return err
	}
	info, err := open.Stat()
	save := m.src.Begin(open, info)
	defer save.Close()
	if err == nil {
		err = save.Store(stored, source.Step{At: place, Form: g.savedForm(), Rescue: true})
	}
	if err == nil {
		err = g.metadata.Restore(save.File())
	}
	return err
}

// ghosts holds the ghosts of the last few seconds.
type ghosts struct {
	mu     sync.Mutex
	byPath map[string]*ghost
	queue  []queuedGhost // oldest first
	cost   int
	timer  *time.Timer
}

type queuedGhost struct {
	*ghost
	cost int
}

// add is fine for a nil ghost.
func (t *ghosts) add(g *ghost) {
	if g == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byPath == nil {
		t.byPath = map[string]*ghost{}
	}
	t.byPath[g.path].release()
	t.byPath[g.path], t.queue, t.cost = g, append(t.queue, queuedGhost{g, g.cost()}), t.cost+g.cost()
	t.expire()
}

func (t *ghosts) expire() {
	for len(t.queue) > 0 && (time.Since(t.queue[0].made) >= ghostAge || len(t.queue) > ghostCount || t.cost > ghostBytes) {
		g := t.queue[0]
		if t.byPath[g.path] == g.ghost {
			delete(t.byPath, g.path)
			g.release()
		}
		t.queue[0], t.queue, t.cost = queuedGhost{}, t.queue[1:], t.cost-g.cost
	}
	if len(t.queue) == 0 {
		t.queue, t.byPath = slices.Clip(t.queue[:0]), nil
	} else if t.timer == nil {
		t.timer = time.AfterFunc(time.Second, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.timer = nil
			t.expire()
		})
	}
}

// take returns the ghost at a path, or nil. The caller releases it.
func (t *ghosts) take(path string) *ghost {
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.byPath[path]
	delete(t.byPath, path)
	if g != nil && time.Since(g.made) >= ghostAge {
		g.release()
		return nil
	}
	return g
}
