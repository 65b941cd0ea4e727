//go:build linux

package save_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
	"github.com/utf8fs/utf8fs/records"
)

const day = 24 * time.Hour

// sides is a file as the view shows it and as the source holds it.
type sides struct{ view, stored string }

func inForm(form, text string) sides { return sides{text, mounttest.Encode(form, text)} }
func inGBK(text string) sides        { return inForm("gbk,crlf", text) }
func asIs(data string) sides         { return sides{data, data} }

func (s sides) plus(more sides) sides { return sides{s.view + more.view, s.stored + more.stored} }

var (
	// relic has a duplicate code, a damaged byte and a bare LF. Only a file's own bytes give those again.
	relic    = sides{"// €\n// \U0010feff\n", "// \xa2\xe3\r\n// \xff\n"}
	gbkFile  = inGBK(mounttest.Chinese).plus(relic).plus(inGBK("int last;\n"))
	gbkLine  = inGBK("// 新增\n")
	edited   = gbkLine.plus(gbkFile)
	sjisFile = inForm("shift_jis,crlf", mounttest.Japanese)
)

type files map[string]sides

// amongGBK adds neighbours that agree on GBK and CRLF.
func amongGBK(own files) files {
	all := files{}
	for _, name := range []string{"n1.c", "n2.c", "n3.c", "n4.c"} {
		all[name] = inGBK("// " + name + "\n" + mounttest.Chinese)
	}
	maps.Copy(all, own)
	return all
}

// project is a source and a state folder, with a view and no mount.
type project struct {
	viewtest.Program
	tree       *viewtest.Tree
	t          *testing.T
	dir, state string
}

func newProject(t *testing.T, given files) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), state: filepath.Join(t.TempDir(), "state")}
	for name, file := range given {
		p.put(name, file.stored)
	}
	var o control.Options
	o.StateDir = p.state
	p.tree = viewtest.New(t, p.dir, o)
	p.System = p.tree
	return p
}

// put writes a file behind the view.
func (p *project) put(name, stored string) {
	p.t.Helper()
	name = filepath.Join(p.dir, name)
	p.do(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(stored), 0o644))
}

// do wants each of the steps to have succeeded.
func (p *project) do(steps ...error) {
	p.t.Helper()
	for i, err := range steps {
		if err != nil {
			p.t.Fatalf("step %d: %v; refusals: %+v", i+1, err, p.tree.Log(records.Refused))
		}
	}
}

func (p *project) read(name string) string {
	p.t.Helper()
	text, err := p.Read(name)
	p.do(err)
	return text
}

func (p *project) wantStored(name, want string) {
	p.t.Helper()
	if stored, err := os.ReadFile(filepath.Join(p.dir, name)); string(stored) != want || err != nil {
		p.t.Errorf("%s is stored as %d bytes, %v\n%.300q, want %d\n%.300q", name, len(stored), err, stored, len(want), want)
	}
}

func (p *project) want(name string, want sides) {
	p.t.Helper()
	if p.wantStored(name, want.stored); p.t.Failed() {
		return
	}
	size, err := p.Size(name)
	if text := p.read(name); text != want.view || size != int64(len(text)) || err != nil {
		p.t.Errorf("%s has the size %d, %v, and reads\n%.300q, want\n%.300q", name, size, err, text, want.view)
	}
}

// wantForGood also looks after a restart.
func (p *project) wantForGood(name string, want sides) {
	p.t.Helper()
	p.want(name, want)
	p.tree.Restart(day)
	p.want(name, want)
}

func (p *project) wantAbsent(name string) {
	p.t.Helper()
	if _, err := os.Lstat(filepath.Join(p.dir, name)); !errors.Is(err, fs.ErrNotExist) {
		p.t.Errorf("%s should not exist: %v", name, err)
	}
}

// wantRefused returns the log's last refusal, which must be that of err.
func (p *project) wantRefused(err error, reason records.Reason) records.Entry {
	p.t.Helper()
	errno, log := unix.EIO, p.tree.Log(records.Refused)
	if reason == records.TooLarge {
		errno = unix.EFBIG
	}
	if !errors.Is(err, errno) || len(log) == 0 || log[len(log)-1].Reason != reason {
		p.t.Fatalf("got %v and the refusals %+v, want %v and %s", err, log, errno, reason)
	}
	return log[len(log)-1]
}

func (p *project) undo(name string) error {
	_, err := p.tree.Source.Undo(name)
	return err
}

// each runs a table of cases, each on a project of its own.
func each(t *testing.T, given files, cases map[string]func(p *project)) {
	t.Helper()
	t.Parallel()
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(newProject(t, given))
		})
	}
}
