package torture

import (
	"errors"
	"os"
	"slices"
)

// The model's operations on names, and whole saves.

func (w *world) saveInPlace() bool {
	name, file := w.anyFile()
	// Beside another writer, the save may be stored half way and then start over, without its relics.
	if w.hasWriter(file) && len(w.relics) > 0 {
		return false
	}
	way := pick(w.rand, inPlaceSavers)
	file.text = w.edited(file.text)
	w.note("%s %s: %d bytes", way.name, name, len(file.text))
	w.ok(way.name, way.save(w.In(name), file.text))
	w.saved(file)
	return true
}

func (w *world) saveAsNewFile() bool {
	name, old := w.anyFile()
	way, file := pick(w.rand, newFileSavers), &inode{text: w.edited(old.text), stored: old.stored, created: w.step}
	w.note("%s %s: %d bytes", way.name, name, len(file.text))
	w.ok(way.name, way.save(w.In(name), file.text))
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
	way := pick(w.rand, slices.Concat(inPlaceSavers, newFileSavers[:3], []namedSaver{{"append", appendTo}}))
	text := w.edited(file.text)
	at, _ := w.span(text)
	w.note("%s %s: %d bytes, unmappable at %d", way.name, name, len(text), at)
	w.ok(way.name, refused(way.save(w.In(name), text[:at]+unmappable+text[at:])))
	if way.name == "unlink and create" {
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
	f, err := open(w.In(name), os.O_WRONLY|flags)
	w.ok("open", err)
	_, err = f.WriteString(text)
	w.ok("write", errors.Join(err, flush(f)))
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
	to := pick(w.rand, modelNames)
	old := w.files[to]
	// Moving a new file over one that has changed since is a conflict, and is refused.
	if old == file || old != nil && (len(w.files) <= 2 || file.created > 0 && old.changedBehind > file.created) {
		return false
	}
	w.note("rename %s to %s", from, to)
	w.ok("rename", os.Rename(w.In(from), w.In(to)))
	delete(w.files, from)
	w.files[to] = file
	w.saved(file)
	return true
}

func (w *world) link() bool {
	from, file := w.anyFile()
	to := pick(w.rand, modelNames)
	if w.files[to] != nil {
		return false
	}
	w.note("link %s to %s", from, to)
	w.ok("link", os.Link(w.In(from), w.In(to)))
	w.files[to] = file
	w.saved(file)
	return true
}

func (w *world) unlink() bool {
	if len(w.files) <= 2 {
		return false
	}
	name, _ := w.anyFile()
	w.note("unlink %s", name)
	w.ok("unlink", os.Remove(w.In(name)))
	delete(w.files, name)
	return true
}

// changeBehind rewrites, replaces or makes a file in the source. The next open shows it.
func (w *world) changeBehind() bool {
	name, file := pick(w.rand, modelNames), w.original()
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
	w.files[name] = file
	for _, other := range w.names() {
		if w.files[other] == file {
			w.compareView(other, file)
		}
	}
	return true
}
