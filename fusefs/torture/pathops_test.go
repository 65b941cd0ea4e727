package torture

import (
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// The model's operations on names, and whole saves.

func (w *world) saveInPlace() bool {
	name, file := w.anyFile()
	// Beside another writer, the save may be stored half way and then start over, without its relics.
	if w.hasWriter(file) && len(w.relics) > 0 {
		return false
	}
	way := pick(w.rand, viewtest.InPlace)
	file.text = w.edited(file.text)
	w.note("%s %s: %d bytes", way.Name, name, len(file.text))
	w.ok(way.Name, way.Save(w.program, name, file.text))
	w.saved(file)
	return true
}

func (w *world) saveAsNewFile() bool {
	name, old := w.anyFile()
	way, file := pick(w.rand, viewtest.Anew), &inode{text: w.edited(old.text), stored: old.stored, created: w.step}
	w.note("%s %s: %d bytes", way.Name, name, len(file.text))
	w.ok(way.Name, way.Save(w.program, name, file.text))
	w.files[name] = file
	w.saved(file)
	return true
}

// refuse saves text that the encoding lacks. The path keeps its bytes.
func (w *world) refuse() bool {
	name, file := w.anyFile()
	if !w.refuses || w.hasWriter(file) {
		return false
	}
	way := pick(w.rand, slices.Concat(viewtest.InPlace, viewtest.Anew[:3], []viewtest.Way{appending}))
	text := w.edited(file.text)
	at, _ := w.span(text)
	w.note("%s %s: %d bytes, unmappable at %d", way.Name, name, len(text), at)
	w.ok(way.Name, refused(way.Save(w.program, name, text[:at]+unmappable+text[at:])))
	if way.Name == "unlink and create" {
		file = &inode{text: file.text, stored: file.stored, created: w.step}
		w.files[name] = file
	}
	w.ok("stored "+name, difference(w.Stored(name), file.stored))
	return true
}

// refuseLate is refused after some text was stored. Only what was synced, or appended and flushed, stays.
func (w *world) refuseLate() bool {
	name, file := w.anyFile()
	if !w.refuses || w.hasWriter(file) {
		return false
	}
	flags, syncs := pick(w.rand, []int{os.O_APPEND, os.O_TRUNC}), w.rand.IntN(4) == 0
	text, start := w.fresh(w.someSize()), file.text
	if flags == os.O_TRUNC {
		text, start = w.edited(file.text)+text, ""
	}
	w.note("write %s with flags %#o: %d bytes, synced: %v, then unmappable", name, flags, len(text), syncs)
	f, err := w.subject.Open(name, os.O_WRONLY|flags)
	w.ok("open", err)
	_, err = f.WriteString(text)
	w.ok("write", errors.Join(err, f.Flush()))
	if syncs {
		w.ok("fsync", f.Sync())
	}
	_, err = f.WriteString(unmappable)
	w.ok("write", refused(err))
	w.ok("close", refused(f.Close()))
	if syncs || flags == os.O_APPEND {
		file.text = start + text
	}
	w.compareStored(file)
	return true
}

func (w *world) rename() bool {
	from, file := w.anyFile()
	to := pick(w.rand, w.paths())
	old := w.files[to]
	// Moving a new file over one that has changed since is a conflict, and is refused.
	if old == file || old != nil && (len(w.files) <= 2 || file.created > 0 && old.changedBehind > file.created) {
		return false
	}
	w.note("rename %s to %s", from, to)
	w.ok("rename", w.subject.Rename(from, to))
	delete(w.files, from)
	w.place(to, file)
	w.saved(file)
	return true
}

func (w *world) link() bool {
	from, file := w.anyFile()
	to := pick(w.rand, w.paths())
	if w.files[to] != nil {
		return false
	}
	w.note("link %s to %s", from, to)
	w.ok("link", w.subject.Link(from, to))
	w.place(to, file)
	w.saved(file)
	return true
}

func (w *world) unlink() bool {
	if len(w.files) <= 2 {
		return false
	}
	w.remove(pick(w.rand, w.names()))
	return true
}

func (w *world) remove(name string) {
	w.note("unlink %s", name)
	w.ok("unlink", w.subject.Remove(name))
	if file := w.files[name]; !w.hasWriter(file) {
		w.removed[name] = *file
	}
	delete(w.files, name)
}

// changeBehind rewrites, replaces or makes a file in the source. The next open shows it.
func (w *world) changeBehind() bool {
	name, file := pick(w.rand, w.paths()), w.original()
	old, save := w.files[name], tempAndRename
	if w.hasWriter(old) {
		return false
	}
	file.changedBehind = w.step
	if old != nil && w.rand.IntN(2) == 0 {
		file.created = old.created
		*old, file, save = *file, old, overwrite
	}
	w.note("change %s behind the mount, in place: %v", name, file == old)
	w.ok("change", save(w.Behind(name), file.stored))
	w.place(name, file)
	// It leaves no trace, so nothing tells whether the folder had it under its earlier names.
	maps.DeleteFunc(w.removed, func(other string, _ inode) bool { return path.Base(other) == path.Base(name) })
	for _, other := range w.names() {
		if w.files[other] == file {
			w.compareView(other, file)
		}
	}
	return true
}
