package records_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

func writeState(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

// What format 1 wrote must open in every later version, so it is spelled out here.
func TestFormat1Opens(t *testing.T) {
	tr := newTree(t, map[string]string{"a.c": "\xd7\xb4\xcc\xac", "p\xff.c": "\xbe\xde\xa7\x40"}, records.Options{})
	dir := tr.state.Dir()
	writeState(t, dir, "forms", fmt.Sprintf("utf8fs forms 1\npin gbk \"/src/a.c\"\nunpin \"/src/a.c\"\npin big5 \"/src/p\\xff.c\"\n"+
		"saved 7 0 %x gbk,crlf \"/src/a.c\"\ngone \"/src/b.c\"\n", xxh3.HashStringSeed("\xd7\xb4\xcc\xac", 4)))
	writeState(t, dir, fmt.Sprintf("undo/%02x/%016x-0000000000000001", xxh3.HashString("/src/a.c")>>56, xxh3.HashString("/src/a.c")),
		fmt.Sprintf("utf8fs undo 1 %016x %016x %016x\ngbk,lf \"/src/a.c\"\nold", 0, 3, xxh3.HashString("new")))
	writeState(t, dir, "log.jsonl", `{"format":1,"time":"2027-01-01T00:00:00Z","event":"refused","source":"/src","path":"a.c","line":3}`+"\n")

	tr.want("a.c", "gbk,crlf by saved")
	tr.want("p\xff.c", "big5,lf by pin")
	undo, err := tr.state.LastUndo("/src/a.c", strings.NewReader("new"), 3)
	if err != nil || string(undo.Old) != "old" || undo.Form.Encoding != codec.GBK {
		t.Errorf("the undo entry is %+v, %v", undo, err)
	}
	if list := tr.entries("/src/a.c"); len(list) != 1 || list[0].Line != 3 {
		t.Errorf("the log has %+v", list)
	}
}

func TestLaterFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	writeState(t, dir, "forms", "utf8fs forms 2\n")
	state := records.OpenState(dir)
	defer state.Close()
	if err := state.Pin("/a", codec.GBK); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("Pin gave %v", err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "forms")); string(got) != "utf8fs forms 2\n" {
		t.Errorf("the file is now %q", got)
	}
}

func TestLedgerSurvivesACutLine(t *testing.T) {
	dir := t.TempDir()
	writeState(t, dir, "forms", "utf8fs forms 1\npin gbk \"/a\"\npin big5 \"/cu")
	state := records.OpenState(dir)
	must(t, errors.Join(state.Pin("/b", codec.Big5), state.Close()))
	state = records.OpenState(dir)
	defer state.Close()
	if pins, err := state.Pins(); err != nil || len(pins) != 2 || pins["/a"] != codec.GBK || pins["/b"] != codec.Big5 {
		t.Errorf("the pins are %v, %v", pins, err)
	}
}

func TestDamagedLedgerCostsOnlyItsDamagedLines(t *testing.T) {
	const pin = "pin big5 \"/src/a.c\"\n"
	for name, c := range map[string]struct {
		ledger string
		lost   int
	}{
		"header":   {"\x00\x00\x00\x00fs forms 1\n" + pin, 1},
		"middle":   {"utf8fs forms 1\npin gbk \"/sr\xff\x00\nsaved x 0 0 gbk \"/src/b.c\"\n" + pin, 2},
		"encoding": {"utf8fs forms 1\n" + pin + "pin bi?5 \"/src/a.c\"\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t, map[string]string{"a.c": "\xbe\xde\xa7\x40"}, records.Options{})
			writeState(t, tr.state.Dir(), "forms", c.ledger)
			for range 2 { // the second process finds the file mended
				tr.open(tr.state.Dir())
				tr.want("a.c", "big5,lf by pin")
			}
			list := tr.entries("/src")
			if len(list) != 1 || list[0].Reason != records.DamagedState || !strings.Contains(list[0].Message, fmt.Sprintf(" %d of", c.lost)) {
				t.Errorf("the log has %+v", list)
			}
		})
	}
}

func TestLedgerThatIsEmptiedInUseTakesNewLines(t *testing.T) {
	tr := newTree(t, map[string]string{"a.c": "int a;"}, records.Options{})
	must(t, tr.state.Pin("/src/"+strings.Repeat("long", 50), codec.Big5))
	writeState(t, tr.state.Dir(), "forms", "")
	tr.remember("a.c", "gbk,crlf")
	tr.want("a.c", "gbk,crlf by saved")
	tr.open(tr.state.Dir())
	tr.want("a.c", "gbk,crlf by saved")
}

func TestAStoppedProcessDoesNotHoldUpTheLedger(t *testing.T) {
	tr := newTree(t, map[string]string{"a.c": "int a;"}, records.Options{})
	writeState(t, tr.state.Dir(), "forms", "utf8fs forms 1\npin big5 \"/cu")
	stopped, err := os.OpenFile(filepath.Join(tr.state.Dir(), "forms"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer stopped.Close()
	must(t, unix.Flock(int(stopped.Fd()), unix.LOCK_EX))

	tr.remember("a.c", "gbk,crlf")
	tr.want("a.c", "gbk,crlf by saved")

	_, err = stopped.WriteString("pin gbk \"/late\"\n")
	must(t, errors.Join(err, stopped.Close()))
	tr.open(tr.state.Dir())
	tr.want("a.c", "gbk,crlf by saved")
	if pins, err := tr.state.Pins(); err != nil || len(pins) != 1 || pins["/late"] != codec.GBK {
		t.Errorf("the pins are %v, %v", pins, err)
	}
}

func TestWritersShareTheLedgerAcrossCompactions(t *testing.T) {
	const writers, rounds = 3, 4000
	first := newTree(t, nil, records.Options{})
	must(t, first.state.Pin("/src/pinned", codec.Big5))
	var group sync.WaitGroup
	for w := range writers {
		tr := newTree(t, nil, records.Options{})
		tr.open(first.state.Dir())
		group.Go(func() {
			for i := range rounds {
				name, content := fmt.Sprint(w), fmt.Sprint(i)
				if err := tr.Remember(name, idOf(name), strings.NewReader(content), int64(len(content)), codec.Form{Encoding: codec.GBK, EOL: codec.CR}); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	for w := range writers {
		first.put(fmt.Sprint(w), fmt.Sprint(rounds-1))
		first.want(fmt.Sprint(w), "gbk,cr by saved")
	}
	ledger, err := os.ReadFile(filepath.Join(first.state.Dir(), "forms"))
	if lines := bytes.Count(ledger, []byte("\n")); err != nil || lines >= writers*rounds || !bytes.Contains(ledger, []byte("/src/pinned")) {
		t.Errorf("the ledger has %d lines, %v", lines, err)
	}
}

func TestPinsFollowRenames(t *testing.T) {
	tr := newTree(t, nil, records.Options{})
	must(t, errors.Join(tr.state.Pin("/src/d/a", codec.GBK), tr.state.Pin("/src/dd", codec.Big5)))
	must(t, errors.Join(tr.Moved("d", "e", records.ID{}, true), tr.Moved("e/a", "e/a~", records.ID{}, false)))
	if pins, _ := tr.state.Pins(); fmt.Sprint(pins) != "map[/src/dd:big5 /src/e/a:gbk /src/e/a~:gbk]" {
		t.Errorf("the pins are %v", pins)
	}
}

func TestHistoryIsPrivateAndExpires(t *testing.T) {
	tr := newTree(t, nil, records.Options{})
	old, err := tr.state.Keep("/src/old.c", strings.NewReader("old"))
	must(t, err)
	recent, err := tr.state.Keep("/src/recent.c", strings.NewReader("recent"))
	must(t, err)
	longAgo := time.Now().Add(-records.HistoryAge - time.Hour)
	must(t, os.Chtimes(old, longAgo, longAgo))
	tr.state.Tidy()
	if _, err := os.Stat(old); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the old text: %v", err)
	}
	must(t, filepath.Walk(tr.state.Dir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
	must(t, tr.log.Write(records.Entry{Event: records.Refused, Path: "recent.c", Kept: recent}))
	for want, path := range []string{"/sr", "/src"} {
		if n, _, err := tr.state.Forget(path); n != want || err != nil {
			t.Errorf("forgetting %s erased %d, %v", path, n, err)
		}
	}
}

func TestLogIsBoundedAndFollowed(t *testing.T) {
	tr := newTree(t, nil, records.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen, done := make(chan int), make(chan error)
	go func() { done <- tr.log.Follow(ctx, "/src/d", func(e records.Entry) { seen <- e.Line }) }()
	for line := 1; line <= 7; line++ {
		must(t, tr.log.Write(records.Entry{Path: "dd/other"}, records.Entry{Path: "d/f", Line: line, Message: strings.Repeat("x", records.LogBytes/3)}))
		if got := <-seen; got != line {
			t.Fatalf("entry %d came in place of %d", got, line)
		}
	}
	cancel()
	must(t, <-done)
	if list := tr.entries("/src/d"); len(list) != 4 || list[3].Line != 7 {
		t.Errorf("%d entries are left", len(list))
	}
}

func TestShellWordSurvivesTheShell(t *testing.T) {
	for _, path := range []string{"/a b", "/it's", "/$(id)`id`", "/new\nline\x1b[2J", "/\xb1\xed'\\", "/中文"} {
		word := records.ShellWord(path)
		out, err := exec.Command("bash", "-c", "printf %s "+word).Output()
		if err != nil || string(out) != path || strings.ContainsAny(word, "\n\x1b") {
			t.Errorf("%q is spelled %q, and comes back as %q, %v", path, word, out, err)
		}
	}
}

func TestFormOutlivesSavesThatNeverArrive(t *testing.T) {
	tr := newTree(t, map[string]string{"a.c": "int a;"}, records.Options{})
	tr.remember("a.c", "gbk,crlf")
	for _, lost := range []string{"int b;", "int c;", "int d;"} {
		must(t, tr.Remember("a.c", idOf(lost), strings.NewReader(lost), int64(len(lost)), form(t, "gbk,crlf")))
		tr.open(tr.state.Dir())
		tr.want("a.c", "gbk,crlf by saved")
	}
}
