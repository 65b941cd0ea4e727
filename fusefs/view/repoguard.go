//go:build linux

package view

import (
	"bytes"
	"io"
	iofs "io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/gitstore"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// A program that gets the view must never get it into a repository, or a commit
// would convert the project. There are three ways in: a library that writes a
// store itself, git hashing what it is handed, and git staging what is not in the work tree.

const repositoryHint = "use the version control's own command on the files themselves, or mount with --raw-for PROGRAM"

var (
	errIndexLock = records.Refuse(unix.EACCES, records.GitIndex,
		"a program that sees the UTF-8 view may not change git's index, as it would commit the view", repositoryHint)
	errStore = records.Refuse(unix.EACCES, records.ViewCommit,
		"a program that has read the UTF-8 view of this work tree may not add to its repository, as it would commit the view", repositoryHint)
	errObject = records.Refuse(unix.EIO, records.ViewCommit,
		"this object holds the UTF-8 view of a file, and not its stored bytes", repositoryHint)
	errStaged = records.Refuse(unix.EIO, records.ViewCommit,
		"this would stage UTF-8 text for a file in another encoding", "change the file itself, as with patch -p1, and then run: git add")
)

// readers holds, for each running process, the folders in which it has opened the view of a converted file.
type readers struct {
	mu   sync.Mutex
	dirs map[caller.PID]map[string]struct{}
}

func (r *readers) add(pid caller.PID, file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dirs[pid] == nil {
		maps.DeleteFunc(r.dirs, func(other caller.PID, _ map[string]struct{}) bool { return !other.Runs() })
		if r.dirs == nil {
			r.dirs = map[caller.PID]map[string]struct{}{}
		}
		r.dirs[pid] = map[string]struct{}{}
	}
	r.dirs[pid][file[:strings.LastIndexByte(file, '/')+1]] = struct{}{}
}

func (r *readers) hasRead(pid caller.PID, workTree string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for dir := range r.dirs[pid] {
		if isBelow(dir, workTree) {
			return true
		}
	}
	return false
}

func isBelow(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

// guardStore is for a name that a program with the view makes. Copying or unpacking
// a repository passes, as that reads no file of the work tree that it fills.
func (fs *FS) guardStore(n Name, who *caller.Program) error {
	stored, _ := n.Paths()
	if !records.InRepository(stored) {
		return nil
	}
	r := refusal{at: n, program: who.Name}
	if n.Stored == "index.lock" && slices.Contains(strings.Split(stored, "/"), ".git") {
		return r.log(errIndexLock)
	}
	if workTree, inStore := records.InStore(stored); inStore && fs.readers.hasRead(who.PID, workTree) {
		return r.log(errStore)
	}
	return nil
}

// guardObject is for the close of a file in a repository. It refuses a loose blob with
// text that the writer's job has taken from the view, and leaves nothing of it.
func (h *Handle) guardObject(who *caller.Program) error {
	f, fs := h.File, h.File.tree.fs
	if !f.isPassing() || who.Stored() && !who.Has(caller.HashesInput|caller.RereadsMessage) {
		return nil
	}
	workTree, inStore := records.InStore(f.pathOrLast())
	if !inStore {
		return nil
	}
	// git reads the view only for its message, and by then has hashed all that it commits.
	readsView := who.Stored() && fs.readers.hasRead(who.PID, workTree)
	if who.Stored() && !readsView && !who.Has(caller.HashesInput) {
		return nil
	}
	blob, isBlob := gitstore.ReadBlob(io.NewSectionReader(f.data, 0, math.MaxInt64))
	if !isBlob || !readsView && !f.tree.saver.TakenFromView(save.Job(who.Job), workTree, blob, who.Stored()) {
		return nil
	}
	n := f.nameOrLast()
	if place, err := n.locate(); err == nil {
		if f.unlink(n, place, (*source.Place).Unlink) == nil {
			fs.observer.NameGone(n)
		}
		_ = place.Close()
	}
	h.refused = (&refusal{at: n, program: who.Name}).log(errObject)
	return h.refused
}

// guardIndex is for the rename by which git puts a new index in place. It refuses
// a changed entry whose blob has UTF-8 lines, if the file at its path is a legacy one.
func (fs *FS) guardIndex(lock *File, to Name, who *caller.Program) error {
	stored, _ := to.Paths()
	if !who.Has(caller.StagesText) || !lock.IsRegular() || !records.InRepository(stored) {
		return nil
	}
	data, _ := lock.storedBytes() // what cannot be read is no index
	index, err := gitstore.ParseIndex(data)
	if err != nil {
		return nil //nolint:nilerr // it is some other file of git's
	}
	t := lock.tree
	data, _ = iofs.ReadFile(t.FS(), stored)
	old, _ := gitstore.ParseIndex(data) // with none, every entry is new
	gitDir, _, _ := strings.Cut(path.Dir(stored), "/worktrees/")
	// git runs at the top of the work tree.
	workTree, inside := strings.CutPrefix(who.PID.WorkDir()+"/", fs.dir+"/")
	if !inside {
		workTree = path.Dir(gitDir)
	}
	for name, object := range index {
		if file := path.Join(workTree, name); old[name] != object && t.stagesView(file, path.Join(gitDir, "objects", object[:2], object[2:])) {
			return (&refusal{at: Name{t.root, file, file}, program: who.Name}).log(errStaged)
		}
	}
	return nil
}

// stagesView reports whether a loose object has lines that the file at path could hold only as other bytes.
func (t *tree) stagesView(file, object string) bool {
	packed, err := t.Open(object)
	if err != nil {
		return false // it is in a pack, and so was not made just now
	}
	defer packed.Close()
	blob, _ := gitstore.ReadBlob(io.NewSectionReader(packed, 0, math.MaxInt64))
	r, stored, err := t.Load(file)
	if err != nil || !r.Converted() || t.Forms.GitConverts(file) {
		return false
	}
	if !isLegacy(r) {
		return r.Form.Encoding.Unit() > 1 && len(blob) > 0 && bytes.Equal(blob, r.Form.Decode(stored))
	}
	return (&patchGuard{patched: newPatched(r, stored)}).addsUTF8(blob, false)
}
