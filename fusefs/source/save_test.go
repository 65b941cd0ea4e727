package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

var gbk = codec.Form{Encoding: codec.GBK, EOL: codec.CRLF}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample is a source with one file, "f".
type sample struct {
	*Source
	t      *testing.T
	config Config
	file   string
}

func newSample(t *testing.T, content string) *sample {
	t.Helper()
	dir, config := t.TempDir(), Config{StateDir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o640))
	src, err := Open(dir, config)
	must(t, err)
	t.Cleanup(func() { must(t, src.Close()) })
	return &sample{src, t, config, filepath.Join(dir, "f")}
}

func (s *sample) want(content string) {
	s.t.Helper()
	if got, err := os.ReadFile(s.file); err != nil || string(got) != content {
		s.t.Errorf("the file holds %q, %v; want %q", got, err, content)
	}
}

func (s *sample) rewrite(content string) {
	s.t.Helper()
	r, err := s.Describe("f")
	must(s.t, err)
	must(s.t, s.Rewrite("f", r, []byte(content), gbk))
}

func TestRewriteKeepsMetadataAndLinks(t *testing.T) {
	for _, linked := range []bool{false, true} {
		s := newSample(t, "old text\r\n")
		must(t, unix.Setxattr(s.file, "user.note", []byte("kept"), 0))
		if linked {
			must(t, os.Link(s.file, s.file+".twin"))
		}
		s.rewrite("new\r\n")
		note := make([]byte, 4)
		_, err := unix.Getxattr(s.file, "user.note", note)
		if info, _ := s.Stat("f"); err != nil || string(note) != "kept" || info.Permissions() != 0o640 {
			t.Errorf("the note is %q, %v, and the mode %o", note, err, info.Mode)
		}
		if linked {
			s.file += ".twin"
		}
		s.want("new\r\n")
	}
}

func TestRewriteRefusesAChangedFile(t *testing.T) {
	s := newSample(t, "one\r\n")
	err := s.withSave("f", func(save *Save, at *Place) error {
		_, err := save.Stored()
		must(t, err)
		// The same size and time: only the content tells.
		must(t, os.WriteFile(s.file, []byte("two\r\n"), 0o640))
		must(t, save.File().SetTimes(Unchanged, Time(save.Info().Mtime)))
		return save.Store([]byte("mine\r\n"), Step{At: at})
	})
	if !errors.Is(err, ErrConflict) {
		t.Errorf("the save gave %v", err)
	}
	s.want("two\r\n")
}

func TestUndoGoesBackSaveBySave(t *testing.T) {
	s := newSample(t, "1\r\n")
	s.rewrite("2\r\n")
	s.rewrite("2\r\n")
	must(t, s.withSave("f", func(save *Save, at *Place) error {
		r, err := s.Describe("f")
		save.Undoable(r)
		step := Step{At: at, Form: gbk}
		return errors.Join(err, save.Append([]byte("3"), step), save.Append([]byte("4"), step))
	}))
	s.want("2\r\n34")
	for _, want := range []string{"2\r\n", "1\r\n"} {
		_, err := s.Undo("f")
		must(t, err)
		s.want(want)
	}
	if _, err := s.Undo("f"); !errors.Is(err, records.ErrNoHistory) {
		t.Errorf("one undo too many gave %v", err)
	}
	s.rewrite("5\r\n")
	must(t, os.WriteFile(s.file, []byte("6\r\n"), 0o640))
	if _, err := s.Undo("f"); !errors.Is(err, records.ErrChangedSince) {
		t.Errorf("undoing a changed file gave %v", err)
	}
	s.want("6\r\n")
}

func TestRepair(t *testing.T) {
	const before, after = "head old old old", "head NEW NEW NEW NEW"
	for name, c := range map[string]struct {
		found, want string
		kept        bool
	}{
		"not begun":     {before, before, false},
		"grown":         {"head old old old NEW", before, false},
		"half written":  {"head NEW Nld old NEW", before, false},
		"finished":      {after, after, false},
		"touched since": {"head NEW xxx old NEW", "head NEW xxx old NEW", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSample(t, c.found)
			info, err := s.Stat("f")
			must(t, err)
			slot := s.interrupted(intent{Path: []byte("f"), Ino: info.Ino, Offset: 5, old: []byte(before[5:]), new: []byte(after[5:])})
			s.want(c.found)
			must(t, Repair(s.config))
			s.want(c.found) // its process is still alive
			must(t, slot.Close())
			must(t, Repair(s.config))
			s.want(c.want)
			if kept, _ := os.ReadDir(filepath.Join(s.config.StateDir, "kept")); (len(kept) > 0) != c.kept {
				t.Errorf("%d files are kept", len(kept))
			}
		})
	}
}

// interrupted writes an intent that is never withdrawn, and returns its slot.
func (s *sample) interrupted(i intent) *os.File {
	slot, err := s.journal.take()
	must(s.t, err)
	s.journal.idle, i.Root = append(s.journal.idle, slot), []byte(s.Path)
	_, err = s.journal.begin(i, false)
	must(s.t, err)
	return slot
}

func TestRepairRemovesATempFile(t *testing.T) {
	s := newSample(t, "text")
	name := tempPrefix + "X" + tempSuffix
	must(t, os.WriteFile(filepath.Join(s.Path, name), nil, 0o600))
	must(t, s.interrupted(intent{Path: []byte(name), Temp: true}).Close())
	must(t, Repair(s.config))
	if left, _ := os.ReadDir(s.Path); len(left) != 1 {
		t.Errorf("the source holds %v", left)
	}
}

func TestRootIsNeverLeft(t *testing.T) {
	s, outside := newSample(t, "text"), t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "secret"), nil, 0o600))
	must(t, errors.Join(os.Symlink(outside, s.file+".out"), os.Symlink(".", s.file+".in")))
	for _, path := range []string{"f.out/secret", "f.in/f", "f.out", "../" + filepath.Base(outside) + "/secret"} {
		for how, open := range map[string]func(string, int) (*Handle, error){"open": s.Root.OpenFile, "walk": s.Root.walk} {
			if file, err := open(path, unix.O_RDONLY); err == nil {
				t.Errorf("%s reached %s", how, path)
				must(t, file.Close())
			}
		}
	}
}

func TestPathsBeyondTheKernelsLimit(t *testing.T) {
	s := newSample(t, "text")
	deep := strings.Repeat(strings.Repeat("d", 200)+"/", 25) + "d"
	must(t, s.Root.MkdirAll(deep, 0o755))
	if info, err := s.Stat(deep); err != nil || !info.IsDir() {
		t.Errorf("the folder is %+v, %v", info, err)
	}
}
