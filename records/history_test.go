package records_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// history is a state folder's undo entries, with no files behind them.
type history struct {
	t *testing.T
	*records.State
}

func newHistory(t *testing.T) history { return history{t, newTree(t, nil, records.Options{}).state} }

func (h history) entries() []string {
	names, _ := filepath.Glob(filepath.Join(h.Dir(), "undo", "*", "*"))
	return names
}

// save returns the file of its entry.
func (h history) save(path, old, now string) string {
	h.t.Helper()
	before := h.entries()
	must(h.t, h.NewUndo(path, codec.Form{Encoding: codec.GBK}, 0, []byte(old)).Record(int64(len(now)), xxh3.HashString(now)))
	return slices.DeleteFunc(h.entries(), func(name string) bool { return slices.Contains(before, name) })[0]
}

func (h history) last(path, content string) (*records.Undo, error) {
	return h.LastUndo(path, strings.NewReader(content), int64(len(content)))
}

// wantSteps undoes all that it can, and wants these contents in turn.
func (h history) wantSteps(path, content string, earlier ...string) {
	h.t.Helper()
	for _, want := range earlier {
		u, err := h.last(path, content)
		must(h.t, err)
		if content = content[:u.Offset] + string(u.Old); content != want {
			h.t.Fatalf("undo gives %.100q, want %.100q", content, want)
		}
		must(h.t, u.Drop())
	}
	if u, err := h.last(path, content); err == nil {
		h.t.Errorf("one more undo gives %.100q", u.Old)
	}
}

func TestDamagedEntryIsNeverRestored(t *testing.T) {
	h := newHistory(t)
	h.save("/a", "first", "second")
	name := h.save("/a", "second", "third")
	whole, err := os.ReadFile(name)
	must(t, err)
	for at := range whole {
		damaged := [][]byte{whole[:at], append(slices.Clone(whole), whole[at])}
		for _, mask := range []byte{1, 3, 0x10, 0x80} {
			damaged = append(damaged, slices.Concat(whole[:at], []byte{whole[at] ^ mask}, whole[at+1:]))
		}
		for _, entry := range damaged {
			must(t, os.WriteFile(name, entry, 0o600))
			if u, err := h.last("/a", "third"); err == nil && (u.Offset != 0 || string(u.Old) != "second" || u.Form.Encoding != codec.GBK) {
				t.Fatalf("%q is restored as %+v", entry, u)
			}
		}
	}
}

// dying ends its goroutine in the middle of a file, so that nothing is cleaned up.
type dying struct{ io.ReaderAt }

func (d dying) ReadAt(p []byte, off int64) (int, error) {
	if off > records.SmallFile {
		runtime.Goexit()
	}
	return d.ReaderAt.ReadAt(p, off)
}

func TestEntryOfAKilledStepIsPassedOver(t *testing.T) {
	h, large, ended := newHistory(t), strings.Repeat("large\n", records.SmallFile), make(chan struct{})
	h.save("/a", "first", large)
	go func() {
		defer close(ended)
		_, _ = h.KeepRemoved("/a", codec.Form{}, &records.Metadata{}, dying{strings.NewReader(large)}, int64(len(large)))
	}()
	<-ended
	h.save("/a", large, "never stored")
	if entries := h.entries(); len(entries) != 3 {
		t.Fatalf("the entries are %q", entries)
	}
	h.wantSteps("/a", large, "first")
}

func TestLargeRemovedFileComesBackWhole(t *testing.T) {
	h, large := newHistory(t), strings.Repeat("large\n", records.SmallFile)
	_, err := h.KeepRemoved("/a", codec.Form{}, &records.Metadata{Mode: 0o751}, strings.NewReader(large), int64(len(large)))
	must(t, err)
	if u, err := h.LastUndo("/a", nil, 0); err != nil || string(u.Old) != large || u.Removed.Mode != 0o751 {
		t.Errorf("it does not: %v", err)
	}
}

func TestHugeFilePushesOutOnlyItsOwnHistory(t *testing.T) {
	h := newHistory(t)
	h.save("/small", "1", "2")
	h.save("/small", "2", "3")
	var huge []string
	for range 9 {
		huge = append(huge, h.save("/huge", "old", "new"))
		must(t, os.Truncate(huge[len(huge)-1], records.HistoryBytes/4)) // sparse
	}
	h.Tidy()
	h.wantSteps("/small", "3", "2", "1")
	if left := h.entries(); !slices.Equal(left, huge[6:]) {
		t.Errorf("what is left is %q, want the last three of %q", left, huge)
	}
}

func TestHistoryKeepsItsOrderWhenTheClockGoesBack(t *testing.T) {
	tr := newTree(t, nil, records.Options{})
	for i, content := range []string{"a", "b", "a", "c"} {
		tr.open(tr.state.Dir())
		tr.state.SetClock(func() time.Time { return time.Now().AddDate(0, 0, -i) })
		history{t, tr.state}.save("/f", content, []string{"b", "a", "c", "a"}[i])
	}
	history{t, tr.state}.wantSteps("/f", "a", "c", "a", "b", "a")
}

func TestEntryOfALaterFormatIsNamedAsSuch(t *testing.T) {
	h := newHistory(t)
	must(t, os.WriteFile(h.save("/a", "old", "new"), []byte("utf8fs undo 3\n"), 0o600))
	if _, err := h.last("/a", "new"); err == nil || errors.Is(err, records.ErrDamaged) || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("undo gave %v", err)
	}
}
