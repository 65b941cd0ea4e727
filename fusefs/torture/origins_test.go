package torture

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// The model's operations in which a new file continues an earlier one. Its relics show whether it has that one's bytes.

// create makes a file with the text of an earlier one, edited or not.
func (w *world) create(name string, earlier inode, edits bool) {
	file := &inode{text: earlier.text, stored: earlier.stored, created: w.step}
	if edits {
		file.text = w.edited(file.text)
	}
	w.note("create %s: %d bytes, edited: %v", name, len(file.text), edits)
	w.ok("create", w.program.Overwrite(name, file.text))
	w.place(name, file)
	if !edits {
		w.ok("stored "+name, difference(w.Stored(name), earlier.stored))
	}
	w.saved(file)
}

// bringBack makes a file where one was removed, any number of steps and remounts ago.
func (w *world) bringBack() bool {
	name := pick(w.rand, w.paths())
	earlier, ok := w.removed[name]
	if ok {
		w.create(name, earlier, w.rand.IntN(2) == 0)
	}
	return ok
}

// leaveAndReturn is a move to another file system and back, which leaves the source with no file to go by.
func (w *world) leaveAndReturn() bool {
	if slices.ContainsFunc(w.held, (*descriptor).writes) {
		return false
	}
	names := w.names()
	for _, name := range names {
		w.compareView(name, w.files[name])
		w.remove(name)
	}
	w.ok("rmdir", w.subject.Remove(w.folder))
	if w.rand.IntN(4) == 0 {
		w.remount()
	}
	w.ok("mkdir", w.subject.Mkdir(w.folder))
	for _, name := range names {
		w.create(name, w.removed[name], w.rand.IntN(4) == 0)
	}
	return true
}

func (w *world) copyFile() bool {
	from, original := w.anyFile()
	to := pick(w.rand, w.paths())
	if w.files[to] != nil || w.hasWriter(original) {
		return false
	}
	w.note("copy %s to %s", from, to)
	w.ok("copy", w.program.Copy(from, to))
	w.place(to, &inode{text: original.text, stored: original.stored, created: w.step})
	w.saved(w.files[to])
	return true
}

// inFolder returns the files of the folder by their base names.
func (w *world) inFolder() map[string]*inode {
	files := map[string]*inode{}
	for name, file := range w.files {
		if strings.Contains(name, "/") {
			files[path.Base(name)] = file
		}
	}
	return files
}

func (w *world) moveFolder() bool {
	from, to := w.folder, pick(w.rand, []string{"sub", "lib", "old"})
	if to == from {
		return false
	}
	w.note("rename %s to %s", from, to)
	w.ok("rename", w.subject.Rename(from, to))
	for base, file := range w.inFolder() {
		delete(w.files, from+"/"+base)
		w.place(to+"/"+base, file)
	}
	w.folder = to
	return true
}

// remakeFolder moves the folder aside and writes its files anew, before or after it removes the old ones.
func (w *world) remakeFolder() bool {
	if slices.ContainsFunc(w.held, (*descriptor).writes) {
		return false
	}
	files, removesFirst := w.inFolder(), w.rand.IntN(2) == 0
	bases := slices.Sorted(maps.Keys(files))
	removeOld := func() {
		w.note("remove aside")
		for _, base := range bases {
			w.ok("unlink", w.subject.Remove("aside/"+base))
		}
		w.ok("rmdir", w.subject.Remove("aside"))
	}
	w.note("rename %s to aside", w.folder)
	w.ok("rename", w.subject.Rename(w.folder, "aside"))
	if removesFirst {
		removeOld()
	}
	w.ok("mkdir", w.subject.Mkdir(w.folder))
	for _, base := range bases {
		w.create(w.folder+"/"+base, *files[base], w.rand.IntN(2) == 0)
	}
	if !removesFirst {
		removeOld()
	}
	return true
}
