package records_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/utf8fs/utf8fs/records"
)

func (h history) trace(kind records.TraceKind, path string) records.Trace {
	t := records.Trace{Kind: kind, Stamp: h.Stamp(), Path: path}
	if err := h.AddTrace(records.FileKey(path), &t); err != nil {
		h.t.Error(err)
	}
	return t
}

// bucket returns the one that there is.
func (h history) bucket() (name, content string) {
	h.t.Helper()
	names, _ := filepath.Glob(filepath.Join(h.Dir(), "traces", "*"))
	if len(names) != 1 {
		h.t.Fatalf("the buckets are %q", names)
	}
	data, err := os.ReadFile(names[0])
	must(h.t, err)
	return names[0], string(data)
}

func TestTraceComesBackWhole(t *testing.T) {
	h := newHistory(t)
	for _, path := range []string{"/a b", "/new\nline", `/"quoted" "\`, "/\xb1\xed", "/-"} {
		want := records.Trace{Kind: records.Left, Stamp: 7, Path: path, Other: path + "~", Making: records.Written, Form: "?gbk,crlf", History: "1-2", Size: 1 << 40, Hash: 1<<64 - 1}
		must(t, h.AddTrace(records.FileKey(path), &want))
		if got := h.Traces(records.FileKey(path)); !slices.Equal(got, []records.Trace{want}) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestCutTraceSpoilsNoOther(t *testing.T) {
	h := newHistory(t)
	first := h.trace(records.Removed, "/a")
	name, line := h.bucket()
	for cut := range len(line) {
		must(t, os.WriteFile(name, []byte(line+line[:cut]), 0o600))
		last := h.trace(records.Made, "/a")
		if got := h.Traces(records.FileKey("/a")); !slices.Equal(got, []records.Trace{first, last}) {
			t.Fatalf("after %q the traces are %+v", line[:cut], got)
		}
	}
}

// The long paths share one key, and so fill one bucket fast.
func TestCompactionKeepsEachPathsLatest(t *testing.T) {
	const writers, rounds = 3, 400
	first, key := newHistory(t), records.FileKey("/")
	once := records.Trace{Kind: records.Removed, Path: "/once", Form: "gbk"}
	must(t, first.AddTrace(key, &once))
	name, content := first.bucket()
	const later = "\n0000000000000000 2 of a later format"
	must(t, os.WriteFile(name, []byte(content+later), 0o600))
	var group sync.WaitGroup
	for w := range writers {
		tr := newTree(t, nil, records.Options{})
		tr.open(first.Dir())
		group.Go(func() {
			for i := range rounds {
				busy, temp := fmt.Sprint("/busy", w), fmt.Sprint("/temp", w, i, strings.Repeat("x", 200))
				for _, trace := range []records.Trace{{Kind: records.Made, Path: temp}, {Kind: records.Cleared, Path: temp}, {Kind: records.Removed, Path: busy, Size: int64(i)}} {
					if err := tr.state.AddTrace(key, &trace); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	traces := first.Traces(key)
	for w := range writers {
		if !slices.Contains(traces, records.Trace{Kind: records.Removed, Path: fmt.Sprint("/busy", w), Size: rounds - 1}) {
			t.Errorf("the last trace of writer %d is lost", w)
		}
	}
	if _, content = first.bucket(); traces[0] != once || !strings.Contains(content, later) || len(traces) > writers*rounds {
		t.Errorf("%d traces are left, from %+v on", len(traces), traces[0])
	}
}

func TestEventsHaveTheMovesOfFoldersAbove(t *testing.T) {
	h := newHistory(t)
	h.trace(records.Made, "/src/d/e/f")
	for _, dir := range []string{"/src/d", "/src/dd"} {
		must(t, h.AddTrace(records.FolderKey(dir), &records.Trace{Kind: records.Left, Stamp: h.Stamp(), Path: dir, Other: "/src/x"}))
	}
	h.trace(records.Removed, "/src/d/e/f")
	var got []string
	for _, e := range h.Events("/src/d/e/f") {
		got = append(got, fmt.Sprint(e.Kind, " ", e.WithFolder, " ", e.Other))
	}
	if want := []string{"made false ", "left true /src/x/e/f", "removed false "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestForgettingLeavesNoPathBehind(t *testing.T) {
	h := newHistory(t)
	h.trace(records.Removed, "/src/secret")
	other := h.trace(records.Removed, "/src2/f")
	if _, had, err := h.Forget("/src"); !had || err != nil {
		t.Errorf("it found traces: %v, %v", had, err)
	}
	if len(h.Events("/src/secret")) != 0 || !slices.Equal(h.Traces(records.FileKey(other.Path)), []records.Trace{other}) {
		t.Error("it has erased the wrong ones")
	}
}
