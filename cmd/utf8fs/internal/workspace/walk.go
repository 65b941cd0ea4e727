package workspace

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/codec/names"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// File is a regular file at or below a target.
type File struct {
	Target *Target
	// Path is relative to the source, and has the stored names.
	Path string
	// Below is the path from the target on, with names as a mount shows them.
	// For a file that was named itself, it is "".
	Below string
	// Archive is the outermost archive in whose folder the file is, or nil.
	Archive *File
}

// Tree returns the file's source.
func (f *File) Tree() *Tree { return f.Target.Tree }

// Named reports whether the file itself was on the command line.
func (f *File) Named() bool { return f.Below == "" }

// Real returns the path under which the state knows the file.
func (f *File) Real() string { return f.Tree().Forms.RealPath(f.Path) }

// View returns the file's path in a mount of its source.
func (f *File) View() string { return path.Join(f.Target.view(), f.Below) }

// Shown returns a relative path for people: from the current folder if the
// file lies below it, and else from the source's root.
func (f *File) Shown() string {
	arg := f.Target.Arg
	if cwd := workingDir(); filepath.IsAbs(arg) && cwd != "/" && records.Within(filepath.Clean(arg), cwd) {
		arg = relative(cwd, arg)
	}
	if shown := filepath.Join(arg, f.Below); !filepath.IsAbs(shown) && !names.Legacy(shown) {
		return shown
	}
	return f.View()
}

var workingDir = sync.OnceValue(func() string {
	if dir, err := os.Getwd(); err == nil {
		return dir
	}
	return "/"
})

// Arg returns a path that names the file on a command line.
func (f *File) Arg() string {
	switch {
	case f.Named():
		return f.Target.Arg
	case f.Target.Through != nil:
		return filepath.Join(f.Target.Arg, f.Below)
	}
	return filepath.Join(f.Target.Arg, relative(f.Target.Path(), f.Path))
}

// view returns the target's path in a mount of its source.
func (t *Target) view() string {
	t.viewOnce.Do(func() { t.viewPath = t.Tree.View(t.Path()) })
	return t.viewPath
}

// View returns a stored path as a mount shows it.
func (t *Tree) View(stored string) string {
	if source.ASCII(stored) {
		return stored
	}
	dir := path.Dir(stored)
	return path.Join(t.View(dir), t.Names(dir).View(path.Base(stored)))
}

// Walk says where [Target.Files] goes.
type Walk struct {
	// Skip, if set, names folders to stay out of.
	Skip func(folder string) bool
	// Archives lets it into the folders of archives, if the source has those.
	Archives bool
}

// Files returns the regular files at or below the target, in the order of their
// stored names. It follows no link, and stays out of version control's folders,
// the state folder and mounts. An error is about the folders
// that could not be read; the files of the others are still returned.
func (t *Target) Files(walk Walk) ([]File, error) {
	if !t.Info.IsDir() {
		return []File{{Target: t, Path: t.Path()}}, nil
	}
	var files []File
	var failures []error
	var visit func(dir File)
	visit = func(dir File) {
		entries, err := t.Tree.List(dir.Path)
		if err != nil {
			failures = append(failures, ui.At(dir.Shown(), err))
		}
		var folder *source.Names
		if dir.Archive == nil && slices.ContainsFunc(entries, func(e source.Entry) bool { return !source.ASCII(e.Name) }) {
			folder = t.Tree.Names(dir.Path)
		}
		child := func(name string) File {
			return File{t, path.Join(dir.Path, name), path.Join(dir.Below, folder.View(name)), dir.Archive}
		}
		for _, entry := range entries {
			f := child(entry.Name)
			switch {
			case records.RepositoryName(entry.Name), t.Tree.withinReach(f.Path, false) != nil:
			case entry.Type == unix.S_IFREG:
				files = append(files, f)
			case entry.Type == unix.S_IFDIR && (walk.Skip == nil || !walk.Skip(entry.Name)) && !slices.Contains(t.offLimits, f.Real()):
				visit(f)
			}
		}
		for entry, kind := range t.Tree.Siblings.Among(dir.Path, entries) {
			if archive := child(entry.Name); kind == source.ArchiveFolder && walk.Archives {
				visit(File{t, archive.Path + kind.Suffix(), archive.Below + kind.Suffix(), cmp.Or(dir.Archive, &archive)})
			}
		}
	}
	visit(File{Target: t, Path: t.Path()})
	return files, errors.Join(failures...)
}

// Collect returns the files of all arguments, each once. As with [Target.Files],
// an error is about what is left out.
func Collect(args []string, open func(arg string) (*Target, error), walk Walk) ([]File, error) {
	var all []File
	var failures []error
	index := map[string]int{}
	for _, arg := range args {
		t, err := open(arg)
		var files []File
		if err == nil {
			files, err = t.Files(walk)
		}
		failures = append(failures, err)
		for _, f := range files {
			if i, seen := index[f.Real()]; !seen {
				index[f.Real()], all = len(all), append(all, f)
			} else if f.Named() {
				all[i] = f
			}
		}
	}
	return all, errors.Join(failures...)
}

// Parallel calls do for each index below n, on every core, with a progress bar.
func Parallel(doing string, n int, do func(i int)) {
	step, done := ui.Progress(doing, n)
	defer done()
	var next atomic.Int64
	var workers sync.WaitGroup
	// Workers in one folder would wait for each other, so each takes a run of files.
	cores := runtime.GOMAXPROCS(0)
	run := min(1+n/(16*cores), 256)
	for range min(n, cores) {
		workers.Go(func() {
			for from := 0; from < n; {
				from = int(next.Add(int64(run))) - run
				for i := from; i < min(from+run, n); i++ {
					do(i)
					step()
				}
			}
		})
	}
	workers.Wait()
}
