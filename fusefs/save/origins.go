package save

import (
	"cmp"
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// maxHashed is the size up to which a plain file is recognised by more than its size.
	maxHashed = 16 << 20
	// maxUnwritten bounds the removed bytes that stay in memory while the state folder fails.
	maxUnwritten = 64 << 20
)

// Origins knows which earlier file a new one continues.
type Origins struct {
	src *source.Source
	// stamp is the latest that these origins have given out.
	stamp atomic.Int64

	finding   sync.Mutex
	namesakes namesakes

	mu    sync.Mutex
	jobs  map[Job]*jobReads
	order uint64
	// unwritten holds, by path, what the state folder could not take. A full disk must not keep a file from being removed.
	unwritten      map[string]*Earlier
	unwrittenBytes int64
}

func newOrigins(src *source.Source) *Origins {
	return &Origins{src: src, jobs: map[Job]*jobReads{}, unwritten: map[string]*Earlier{}}
}

// since returns a stamp that every later trace of this mount exceeds.
func (o *Origins) since() records.Stamp {
	if stamp := o.stamp.Load(); stamp != 0 {
		return records.Stamp(stamp)
	}
	return o.newStamp()
}

func (o *Origins) newStamp() records.Stamp {
	stamp := o.src.State.Stamp()
	o.stamp.Store(int64(stamp))
	return stamp
}

func (o *Origins) real(name string) string { return o.src.Forms.RealPath(name) }

// isInstalled reports whether a package manager has made the path. Its plain files come and go by the thousand, and leave no trace.
func isInstalled(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool {
		return dir == "node_modules" || dir == "bower_components" || dir == "site-packages" || dir == "__pycache__"
	})
}

func (o *Origins) trace(name string, t records.Trace) error {
	t.Path = o.real(name)
	if t.Stamp == 0 {
		t.Stamp = o.newStamp()
	}
	return o.src.State.AddTrace(records.FileKey(t.Path), &t)
}

// identity stands for an ID in a trace. The device is left out, as it can change at a reboot.
func identity(id records.ID) uint64 { return id.Ino ^ uint64(id.Birth)<<16 }

// noteMade records how the file at a path got its bytes. Failing that, it passes for an old one.
func (o *Origins) noteMade(name string, id records.ID, making records.Making) {
	o.dropUnwritten(name)
	_ = o.trace(name, records.Trace{Kind: records.Made, Making: making, Hash: identity(id)})
}

func (d *Draft) noteMade(id records.ID, copied, isText bool) {
	making := records.Written
	switch {
	case d.earlier != nil && d.earlier.Making == records.Written && !copied:
	case copied, d.earlier != nil:
		making = records.Continued
	case !isText || isInstalled(d.Path()):
		return
	}
	if making != d.making {
		d.making = making
		d.saver.noteMade(d.Path(), id, making)
	}
}

// unmake leaves a path as it was before a file was created there in place of e, which may be nil.
func (o *Origins) unmake(name string, e *Earlier) {
	if e == nil {
		o.Clear(name)
		return
	}
	_ = o.trace(name, records.Trace{Kind: records.Removed, Making: e.Making, Form: o.src.Forms.Spell(e.Record)}) // as noteMade
}

// Making returns how the file at a path, which r describes, got its bytes if it was created through the view.
func (o *Origins) Making(name string, r *records.Record) records.Making {
	if r.Converted() && !r.Saved {
		return "" // only a save converts text, and each remembers its form
	}
	// A save gives a converted file a new inode.
	if t, ok := o.arrival(o.real(name), math.MaxInt64); ok && (r.Saved || t.Hash == identity(r.Version.ID)) {
		return t.Making
	}
	return ""
}

// arrival returns the trace of how the file that was at a real path before some time was made or
// moved there, under whatever names its folders had then. A file that was in the source has none.
func (o *Origins) arrival(realPath string, before records.Stamp) (t records.Trace, ok bool) {
	for range movesFollowed {
		events := slices.DeleteFunc(o.src.State.Events(realPath), func(e records.PathEvent) bool { return e.Stamp >= before })
		if len(events) == 0 {
			break
		}
		last := events[len(events)-1]
		if !last.WithFolder || last.Kind != records.Came {
			return last.Trace, last.Arrives()
		}
		realPath, before = last.Other, last.Stamp
	}
	return t, false
}

// Leaving is a regular file that is about to lose a name.
type Leaving struct {
	Path   string
	Record *records.Record
	Info   source.Info
	// Open is called if its bytes are needed.
	Open func() (*source.Handle, error)
	// Restorable asks that they be kept whatever they are.
	Restorable bool
}

// needsBytes reports whether a later save at the path may have to splice into the file's bytes, or put them back.
func (o *Origins) needsBytes(l *Leaving) bool {
	r := l.Record
	guarded := r.ASCII() && r.Size > 0 && r.Size <= maxHashed && !isInstalled(l.Path) && o.src.Forms.MayConvert(l.Path)
	return (l.Restorable || r.Converted() || guarded) && r.Size <= source.MaxRewrite
}

// Removal is the trace of a file that is being removed.
type Removal struct {
	origins *Origins
	path    string
	history string
}

// Remove keeps what a later file at the path, or an undo, needs of one that is
// about to be unlinked or replaced. It comes first, so that no crash finds the file
// gone and no trace. The result may be nil.
func (o *Origins) Remove(l *Leaving) *Removal {
	r := l.Record
	hasNoForm := r.Binary() || r.Size == 0 && !r.Saved && !r.Converted() || !r.Converted() && isInstalled(l.Path)
	if records.InRepository(l.Path) {
		return nil
	}
	if hasNoForm && !l.Restorable {
		o.Clear(l.Path)
		return nil
	}
	t := records.Trace{Kind: records.Removed, Stamp: o.newStamp(), Path: o.real(l.Path), Making: o.Making(l.Path, r), Size: r.Size}
	if !r.Binary() {
		t.Form = o.src.Forms.Spell(r)
	}
	file, err := l.Open()
	if err != nil {
		file = nil // the form alone must do
	} else {
		defer file.Close()
	}
	if err = errors.Join(err, o.keep(l, file, &t)); err != nil {
		o.keepUnwritten(l, file, &t, err)
	}
	return &Removal{o, l.Path, t.History}
}

func (o *Origins) keep(l *Leaving, file *source.Handle, t *records.Trace) (err error) {
	r, state := l.Record, o.src.State
	var head []byte
	if file != nil && !r.Binary() && (r.Converted() || r.Size <= maxHashed) {
		t.Hash, head, err = hashView(r, file)
	}
	if file != nil && o.needsBytes(l) {
		var form codec.Form
		if !r.Binary() && (r.Saved || !r.Undecided() && !r.ASCII()) {
			form = o.src.Forms.LastingForm(r) // its neighbours may be gone when it comes back
		}
		metadata, _ := file.Metadata(l.Info) // the bytes matter more than an xattr that cannot be read
		var failed error
		if t.History, failed = state.KeepRemoved(t.Path, form, metadata, file, l.Info.Size); failed != nil {
			t.History, err = "", failed
		}
	}
	err = errors.Join(err, o.trace(l.Path, *t))
	findable := r.Converted() && t.History != "" || !r.Converted() && t.Making != records.Written && o.src.Forms.MayConvert(l.Path)
	if len(head) > 0 && findable {
		err = errors.Join(err, state.AddTrace(records.TextKey(path.Base(l.Path), head), t))
	}
	return err
}

func (o *Origins) keepUnwritten(l *Leaving, file *source.Handle, t *records.Trace, cause error) {
	e := &Earlier{Record: l.Record, Making: t.Making, viewSize: t.Size, viewHash: t.Hash}
	o.dropUnwritten(l.Path)
	o.mu.Lock()
	fits := o.unwrittenBytes+l.Info.Size <= maxUnwritten
	o.mu.Unlock()
	if file != nil && fits && o.needsBytes(l) {
		e.load(file, l.Info)
	}
	if l.Record.Converted() {
		o.src.Notice(records.NoUndo, l.Path, "removing this file cannot be undone, and its form lasts only as long as the mount: "+cause.Error())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unwritten[l.Path], o.unwrittenBytes = e, o.unwrittenBytes+int64(len(e.Stored))
}

func (o *Origins) dropUnwritten(name string) (e *Earlier) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if e = o.unwritten[name]; e != nil {
		o.unwrittenBytes -= int64(len(e.Stored))
		delete(o.unwritten, name)
	}
	return e
}

// Cancel is for a removal that has failed. A nil one is fine.
func (r *Removal) Cancel() {
	if r == nil {
		return
	}
	if r.history != "" {
		_ = r.origins.src.State.DropHistory(r.history) // left over, it restores what is there
	}
	r.origins.noteMade(r.path, records.ID{}, "")
}

// Clear says that a path has nothing to pass on.
func (o *Origins) Clear(name string) {
	o.dropUnwritten(name)
	traces := o.src.State.LastTraces(records.FileKey(o.real(name)), 1)
	if len(traces) > 0 && traces[len(traces)-1].Kind != records.Cleared {
		_ = o.trace(name, records.Trace{Kind: records.Cleared}) // failing that, an older form is passed on
	}
}

// Move records that a text file has been renamed to a path that passes no form on to it.
func (o *Origins) Move(l *Leaving, to string, making records.Making) {
	r := l.Record
	if r.Binary() || records.InRepository(l.Path) || !r.Converted() && isInstalled(l.Path) {
		o.Clear(l.Path)
		return
	}
	stamp := o.newStamp()
	left := records.Trace{Kind: records.Left, Stamp: stamp, Other: o.real(to), Making: making, Form: o.src.Forms.Spell(r)}
	if r.Size == 0 && !r.Saved && !r.Converted() {
		left.Form = ""
	}
	if err := o.trace(l.Path, left); err != nil {
		moved := *l
		file, _ := o.src.Root.OpenFile(to, 0) // the form alone may have to do
		if file != nil {
			defer file.Close()
			moved.Info, _ = file.Stat()
		}
		o.keepUnwritten(&moved, file, &left, err)
	}
	o.dropUnwritten(to)
	_ = o.trace(to, records.Trace{Kind: records.Came, Stamp: stamp, Other: o.real(l.Path), Making: making, Hash: identity(r.Version.ID)})
}

// MoveFolder records that a folder has been renamed.
func (o *Origins) MoveFolder(from, to string) {
	if records.InRepository(from) || isInstalled(from) && isInstalled(to) {
		return
	}
	from, to, stamp := o.real(from), o.real(to), o.newStamp()
	err := errors.Join(
		o.src.State.AddTrace(records.FolderKey(from), &records.Trace{Kind: records.Left, Stamp: stamp, Path: from, Other: to}),
		o.src.State.AddTrace(records.FolderKey(to), &records.Trace{Kind: records.Came, Stamp: stamp, Path: to, Other: from}))
	if err != nil {
		o.src.Notice(records.StoreFailed, ".", "the files of a moved folder cannot pass their forms on: "+err.Error())
	}
}

// hashView returns the hash of a file's view, and as much of its start as a key takes.
func hashView(r *records.Record, stored io.ReaderAt) (hash uint64, head []byte, err error) {
	return hashText(viewReader{r, stored}, r.Size)
}

type viewReader struct {
	record *records.Record
	stored io.ReaderAt
}

func (v viewReader) ReadAt(p []byte, off int64) (int, error) {
	return v.record.ReadAt(v.stored, p, off)
}

func hashText(text io.ReaderAt, size int64) (hash uint64, head []byte, err error) {
	buf, sum := make([]byte, min(size, MaxWrite)), xxh3.New()
	for off := int64(0); off < size; off += int64(len(buf)) {
		want := min(int64(len(buf)), size-off)
		if n, err := text.ReadAt(buf[:want], off); int64(n) < want {
			return 0, nil, cmp.Or(err, records.ErrChanged)
		}
		if _, _ = sum.Write(buf[:want]); off == 0 {
			head = slices.Clone(buf[:min(want, records.TextKeySize)])
		}
	}
	return sum.Sum64(), head, nil
}
