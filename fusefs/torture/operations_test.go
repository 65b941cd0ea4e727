package torture

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// modelOperations each report whether they could be applied.
var modelOperations = []struct {
	weight int
	apply  func(*world) bool
}{
	{200, (*world).open},
	{200, (*world).closeAny},
	{300, (*world).write},
	{60, (*world).truncate},
	{60, (*world).dupAndClose},
	{15, (*world).fsync},
	{60, (*world).mapAndWrite},
	{40, (*world).mapAndRead},
	{15, (*world).truncateByName},
	{80, (*world).saveInPlace},
	{80, (*world).saveAsNewFile},
	{40, (*world).refuse},
	{20, (*world).refuseLate},
	{10, (*world).lock},
	{40, (*world).rename},
	{30, (*world).link},
	{25, (*world).unlink},
	{30, (*world).bringBack},
	{8, (*world).leaveAndReturn},
	{30, (*world).copyFile},
	{8, (*world).moveFolder},
	{4, (*world).remakeFolder},
	{40, (*world).changeBehind},
	{10, (*world).forget},
	{2, (*world).remount},
}

func (w *world) open() bool {
	if len(w.held) >= 5 {
		return false
	}
	name, file := w.anyFile()
	flags := pick(w.rand, []int{os.O_RDONLY, os.O_RDONLY, os.O_RDWR, os.O_RDWR, os.O_WRONLY, os.O_WRONLY | os.O_APPEND, os.O_RDWR | os.O_APPEND})
	if flags != os.O_RDONLY && w.rand.IntN(16) == 0 {
		flags, file.text = flags|os.O_TRUNC, ""
	}
	f, err := w.subject.Open(name, flags)
	w.ok("open "+name, err)
	w.held = append(w.held, &descriptor{f, file, flags, w.step})
	w.note("fd %d = open %s, flags %#o", w.step, name, flags)
	return true
}

func (w *world) closeAny() bool {
	if len(w.held) == 0 {
		return false
	}
	w.close(pick(w.rand, w.held))
	return true
}

func (w *world) close(d *descriptor) {
	w.note("close %v", d)
	w.held = slices.DeleteFunc(w.held, func(other *descriptor) bool { return other == d })
	w.ok("close", d.Close())
	w.saved(d.inode)
}

func (w *world) dupAndClose() bool {
	d := w.anyHeld((*descriptor).writes)
	if d != nil {
		w.note("dup and close %v", d)
		w.ok("close", d.Flush())
	}
	return d != nil
}

func (w *world) fsync() bool {
	d := w.anyHeld((*descriptor).writes)
	if d != nil {
		w.note("fsync %v", d)
		w.ok("fsync", d.Sync())
		w.compareStored(d.inode)
	}
	return d != nil
}

// write replaces whole characters or adds some, in pieces that are cut at any byte.
func (w *world) write() bool {
	d := w.anyHeld((*descriptor).writes)
	if d == nil {
		return false
	}
	old := d.inode.text
	from, to := w.span(old)
	if d.appends() || w.rand.IntN(5) == 0 {
		from, to = len(old), len(old)
	}
	size := to - from
	if to == len(old) {
		size += w.someSize()
	}
	text := w.fresh(size)
	d.inode.text = old[:from] + text + old[to:]
	for off := from; text != ""; {
		piece := text[:min(len(text), 1+w.rand.IntN(2*size))]
		w.note("write %v at %d of %d: %d bytes, %.12q", d, off, len(old), len(piece), piece)
		n, err := d.Pwrite([]byte(piece), int64(off))
		w.ok("write", err)
		text, off = text[n:], off+n
		// Half of a new character and half of an old one can make a third, which a close would have to store.
		chimera := text != "" && !utf8.RuneStart(text[0]) && off < len(old) && utf8.ValidString(d.inode.text[:off]+old[off:])
		if text != "" && !chimera && w.rand.IntN(8) == 0 {
			w.note("dup and close %v", d)
			w.ok("close", d.Flush())
		}
	}
	return true
}

// resized picks a new size. Only a plain file gets a hole, since NULs are not text.
func (w *world) resized(text string) string {
	if w.plain && w.rand.IntN(8) == 0 {
		return text + strings.Repeat("\x00", w.someSize())
	}
	if w.rand.IntN(3) > 0 {
		return text[:boundary(text, max(0, len(text)-w.someSize()))]
	}
	from, _ := w.span(text)
	return text[:from]
}

func (w *world) truncate() bool {
	d := w.anyHeld((*descriptor).writes)
	if d != nil {
		d.inode.text = w.resized(d.inode.text)
		w.note("truncate %v to %d", d, len(d.inode.text))
		w.ok("ftruncate", d.Truncate(int64(len(d.inode.text))))
	}
	return d != nil
}

func (w *world) truncateByName() bool {
	name, file := w.anyFile()
	file.text = w.resized(file.text)
	w.note("truncate %s to %d", name, len(file.text))
	w.ok("truncate", w.subject.Truncate(name, int64(len(file.text))))
	w.saved(file)
	return true
}

// mapped calls use on a shared mapping of a file that is open with the given access.
func (w *world) mapped(access, protection int, use func(d *descriptor, pages []byte)) bool {
	d := w.anyHeld(func(d *descriptor) bool { return d.flags&^os.O_TRUNC == access && d.inode.text != "" })
	if d == nil {
		return false
	}
	w.note("map %v", d)
	size, err := d.Size()
	w.ok("fstat", wantSize(size, err, d.inode.text))
	w.ok("mmap", d.Map(len(d.inode.text), protection, func(pages []byte) {
		w.ok("the mapping", difference(string(pages), d.inode.text))
		use(d, pages)
	}))
	return true
}

func (w *world) mapAndRead() bool {
	return w.mapped(os.O_RDONLY, unix.PROT_READ, func(*descriptor, []byte) {})
}

func (w *world) mapAndWrite() bool {
	return w.mapped(os.O_RDWR, unix.PROT_READ|unix.PROT_WRITE, func(d *descriptor, pages []byte) {
		old := d.inode.text
		from, to := w.span(old)
		text := w.fresh(to - from)
		w.note("write the mapping at %d of %d: %d bytes, %.12q", from, len(old), len(text), text)
		copy(pages[from:], text)
		d.inode.text = old[:from] + text + old[to:]
	})
}

func (w *world) forget() bool {
	w.note("forget")
	w.subject.Forget()
	return true
}

// lock makes the file's saves keep its inode, until the descriptor is closed.
func (w *world) lock() bool {
	d := w.anyHeld(func(*descriptor) bool { return true })
	if d != nil {
		w.note("lock %v", d)
		w.ok("flock", d.Lock())
	}
	return d != nil
}
