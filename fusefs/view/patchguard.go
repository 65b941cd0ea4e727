//go:build linux

package view

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// A patch that was made from the view has UTF-8 lines, and version control would
// put them into the stored bytes of a legacy file. That is refused, and the whole patch taken back.

var errPatch = records.Refuse(unix.EIO, records.GitApply,
	"this patch would put UTF-8 text into a file in another encoding",
	"apply it with: patch -p1 < PATCH, or with the git that utf8fs run puts on the PATH")

// patches holds what each running program that applies a patch has replaced so far.
type patches struct {
	mu      sync.Mutex
	running map[caller.PID]map[string]*patched
}

// patched is one path of a patch. It is nil for a file that the patch has made.
type patched struct {
	removal *save.Removal
	// encoding is nil unless the file is a legacy one. old holds its lines beyond ASCII.
	encoding *codec.Encoding
	old      map[string]bool
}

// filesOf needs the lock.
func (p *patches) filesOf(who *caller.Program) map[string]*patched {
	if p.running[who.PID] == nil {
		if p.running == nil {
			p.running = map[caller.PID]map[string]*patched{}
		}
		p.running[who.PID] = map[string]*patched{}
		go func() {
			for who.PID.Runs() {
				time.Sleep(200 * time.Millisecond)
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.running, who.PID)
		}()
	}
	return p.running[who.PID]
}

func isLegacy(r *records.Record) bool {
	return !r.Binary() && !r.ASCII() && !r.Form.Encoding.IsUnicode()
}

// linesBeyondASCII returns them without their endings.
func linesBeyondASCII(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(text) {
			if line = bytes.TrimRight(line, "\r\n"); !source.ASCII(string(line)) && !yield(line) {
				return
			}
		}
	}
}

func newPatched(r *records.Record, stored []byte) *patched {
	file := &patched{old: map[string]bool{}}
	if isLegacy(r) {
		file.encoding = r.Form.Encoding
		for line := range linesBeyondASCII(stored) {
			file.old[string(line)] = true
		}
	}
	return file
}

// note keeps a file that the program is about to remove or overwrite.
func (p *patches) note(who *caller.Program, f *File, path string) *save.Removal {
	l := f.leaving(path)
	if l == nil {
		return nil
	}
	var stored []byte
	if open, err := l.Open(); err == nil && isLegacy(l.Record) {
		stored, _ = records.ReadAll(open, l.Info.Size) // with no old lines known, the guard is only stricter
		_ = open.Close()
	} else if err == nil {
		_ = open.Close()
	}
	file := newPatched(l.Record, stored)
	l.Restorable = true
	file.removal = f.tree.saver.Remove(l)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.filesOf(who)[path]; !known {
		p.filesOf(who)[path] = file
	}
	return file.removal
}

// patchGuard checks the lines that are written in place of a legacy file.
type patchGuard struct {
	*patched
	partial []byte
	// renamed says that the file may be new, and then may be UTF-8 throughout.
	renamed bool
}

// guard returns nil if anything may be written at the path.
func (p *patches) guard(who *caller.Program, path string) *patchGuard {
	if records.InRepository(path) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	files := p.filesOf(who)
	file, existed := files[path]
	if !existed {
		// It is new, or a removed file under a new name.
		for _, other := range files {
			if other != nil && other.encoding != nil {
				file = other
			}
		}
		files[path] = nil
	}
	if file == nil || file.encoding == nil {
		return nil
	}
	return &patchGuard{patched: file, renamed: !existed}
}

// addsUTF8 judges one piece of the new content. whole says that it is all of it.
func (g *patchGuard) addsUTF8(piece []byte, whole bool) bool {
	text := slices.Concat(g.partial, piece)
	lines := text[:bytes.LastIndexByte(text, '\n')+1]
	if g.partial = text[len(lines):]; g.renamed && utf8.Valid(lines) {
		return false
	}
	if g.renamed = false; whole && utf8.Valid(text) && !g.keepsAny(text) {
		return false // the patch converts the whole file
	}
	for line := range linesBeyondASCII(text) {
		if utf8.Valid(line) && !g.old[string(line)] && g.encoding.ReadsAsUTF8(line) {
			return true
		}
	}
	return false
}

func (g *patchGuard) keepsAny(text []byte) bool {
	for line := range linesBeyondASCII(text) {
		if g.old[string(line)] {
			return true
		}
	}
	return len(g.old) == 0
}

func (h *Handle) guardPatch(w Write) error {
	if h.patch == nil || !h.patch.addsUTF8(w.Data, w.Offset == 0 && len(w.Data) < save.MaxWrite/2) {
		return nil
	}
	h.refused = h.File.tree.fs.refusePatch(h.File.nameOrLast(), h.Opener, h.patch)
	return h.refused
}

// guardPatched is for a program that writes a patched file elsewhere, and moves it to its name.
func (fs *FS) guardPatched(f *File, to Name, who *caller.Program) error {
	path, _ := to.Paths()
	guard := fs.patches.guard(who, path)
	if guard == nil || f.info.Size > source.MaxRewrite {
		return nil
	}
	text, err := f.storedBytes()
	if err != nil || !guard.addsUTF8(text, true) {
		return err
	}
	return fs.refusePatch(to, who, guard)
}

func (f *File) storedBytes() ([]byte, error) {
	open, err := f.openInSource(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer open.Close()
	info, err := open.Stat()
	if err != nil {
		return nil, err
	}
	return records.ReadAll(open, info.Size)
}

// refusePatch puts back every file that the program has replaced, and removes those that it has made.
func (fs *FS) refusePatch(at Name, who *caller.Program, guard *patchGuard) error {
	t := at.Dir.tree
	fs.patches.mu.Lock()
	files := maps.Clone(fs.patches.filesOf(who))
	clear(fs.patches.filesOf(who))
	fs.patches.mu.Unlock()
	for path, file := range files {
		if err := t.unpatch(path, file); err != nil && !errors.Is(err, os.ErrNotExist) {
			t.Notice(records.StoreFailed, path, "the file could not be put back after a refused patch: "+err.Error())
		}
	}
	return (&refusal{at: at, program: who.Name, form: codec.Form{Encoding: guard.encoding}}).log(errPatch)
}

func (t *tree) unpatch(path string, file *patched) error {
	if file != nil {
		return file.removal.Restore()
	}
	place, err := t.Locate(path)
	if err != nil {
		return err
	}
	defer place.Close()
	return place.Unlink()
}
