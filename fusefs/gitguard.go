//go:build linux

package fusefs

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

var (
	errGitIndex = records.Refuse(unix.EACCES, records.GitIndex,
		"a program that sees the UTF-8 view may not change git's index, as it would commit the view",
		"use the git command, or mount with --raw-for PROGRAM")
	errGitApply = records.Refuse(unix.EIO, records.GitApply,
		"git apply would put UTF-8 text into a file in another encoding",
		"apply the patch with: patch -p1 < PATCH")
	errGitLate = records.Refuse(unix.EIO, records.GitLate,
		"this git came from outside the mount and has already seen the size of the UTF-8 view",
		"run the command again")
	errFrozen = records.Refuse(unix.EIO, records.Sandboxed,
		"a sandbox has a bind mount on this file, so it shows its stored bytes and cannot be written through the view",
		"save again when the sandbox has ended")
)

// guardIndex keeps a git library inside a program that gets the view from taking the index's lock.
func (m *mount) guardIndex(l link, who *caller) error {
	if l.stored != "index.lock" {
		return nil
	}
	if stored, _ := m.paths(l); !slices.Contains(strings.Split(stored, "/"), ".git") {
		return nil
	}
	return m.refuse(errGitIndex, refusal{at: l, program: who.name})
}

// refuseLateGit stops a git diff whose first request is to read a converted
// file: it would cut or pad the stored bytes to the view's size.
func (m *mount) refuseLateGit(f *file, who *caller) error {
	m.leases.stop()
	return m.refuse(errGitLate, refusal{at: m.nameOf(f), program: who.name})
}

func (m *mount) refuseFrozen(f *file, who *caller) error {
	return m.refuse(errFrozen, refusal{at: m.nameOf(f), program: who.name})
}

// applies reports whether the caller applies a patch that may have been made from
// the view. The patches that git hands itself, as in checkout -p, are of stored bytes.
func (c *caller) applies() bool {
	if c.command != "apply" && c.command != "am" {
		return false
	}
	parent := parentOf(c.pid)
	return !isGit(path.Base(executableOf(parent))) || !slices.Contains(
		[]string{"add", "add--interactive", "checkout", "commit", "rebase", "reset", "restore", "stash", "pull", "am"}, gitCommand(argumentsOf(parent)))
}

// applied holds the files that each running git apply has removed. It removes
// all before it writes any, so a refusal must put all of them back.
type applied struct {
	mu      sync.Mutex
	removed map[uint32]map[string]*ghost // nil for a file that it has made
}

func (m *mount) noteApplied(who *caller, g *ghost) {
	if g == nil {
		return
	}
	a := &m.applied
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.removed == nil {
		a.removed = map[uint32]map[string]*ghost{}
	}
	if a.removed[who.pid] == nil {
		a.removed[who.pid] = map[string]*ghost{}
		go a.forgetAtExit(who.pid)
	}
	a.removed[who.pid][g.path].release()
	a.removed[who.pid][g.path] = g
}

func (a *applied) forgetAtExit(pid uint32) {
	for isGit(path.Base(executableOf(pid))) {
		time.Sleep(200 * time.Millisecond)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, g := range a.removed[pid] {
		g.release()
	}
	delete(a.removed, pid)
}

// applyGuard checks the lines that git apply writes in place of a legacy file.
type applyGuard struct {
	encoding *codec.Encoding
	old      map[string]bool // the lines beyond ASCII that were there
	partial  []byte
	// renamed says that the file may be new, and then may be UTF-8 throughout.
	renamed bool
}

func (g *ghost) isLegacy() bool {
	return g != nil && !g.record.Binary() && !g.record.ASCII() && !g.record.Form.Encoding.IsUnicode()
}

func (m *mount) applyGuardFor(who *caller, path string) *applyGuard {
	m.applied.mu.Lock()
	defer m.applied.mu.Unlock()
	removed := m.applied.removed[who.pid]
	g, existed := removed[path]
	if !existed && removed != nil {
		// It is new, or a removed file under a new name.
		for _, other := range removed {
			if other.isLegacy() {
				g = other
			}
		}
		removed[path] = nil
	}
	if !g.isLegacy() {
		return nil
	}
	guard := &applyGuard{encoding: g.record.Form.Encoding, old: map[string]bool{}, renamed: !existed}
	if !existed {
		return guard
	}
	stored, _ := g.stored() // with no old lines known, the guard is only stricter
	for line := range bytes.Lines(stored) {
		if !isASCII(line) {
			guard.old[string(bytes.TrimRight(line, "\r\n"))] = true
		}
	}
	return guard
}

func (g *applyGuard) addsUTF8(p piece) bool {
	if g.renamed = g.renamed && isUTF8(whole(p.data[restOfCharacter(p.data):])); g.renamed {
		return false
	}
	if p.off == 0 && len(p.data) < maxWrite/2 && isUTF8(p.data) && !g.keepsAny(p.data) {
		return false // the patch converts the whole file
	}
	text := slices.Concat(g.partial, p.data)
	g.partial = text[bytes.LastIndexByte(text, '\n')+1:]
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, "\r\n")
		if !isASCII(line) && isUTF8(line) && !g.old[string(line)] && g.encoding.ReadsAsUTF8(line) {
			return true
		}
	}
	return false
}

func (g *applyGuard) keepsAny(text []byte) bool {
	for line := range bytes.Lines(text) {
		if g.old[string(bytes.TrimRight(line, "\r\n"))] {
			return true
		}
	}
	return len(g.old) == 0
}

// unapply puts back the file that was at path, or removes the one there if g is nil.
func (m *mount) unapply(path string, g *ghost) error {
	if g != nil {
		return m.restore(g)
	}
	place, err := m.src.Root.Locate(path)
	if err != nil {
		return err
	}
	defer place.Close()
	return place.Unlink()
}

func (m *mount) guardApply(h *handle, p piece) error {
	if h.applying == nil || !h.applying.addsUTF8(p) {
		return nil
	}
	m.applied.mu.Lock()
	for path, g := range m.applied.removed[h.opener.pid] {
		if err := m.unapply(path, g); err != nil {
			m.notice(records.StoreFailed, path, "the file could not be put back after a refused git apply: "+err.Error())
		}
	}
	m.applied.mu.Unlock()
	h.refused = m.refuse(errGitApply, refusal{at: m.nameOf(h.node.file), program: h.opener.name, form: codec.Form{Encoding: h.applying.encoding}})
	return h.refused
}
