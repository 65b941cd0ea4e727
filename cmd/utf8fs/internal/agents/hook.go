package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/worktrees"
	"github.com/utf8fs/utf8fs/records"
)

// HookCommand is the hidden command that calls [Hook].
const HookCommand = "hook"

// bookmarkVariable names the run's bookmark.
const bookmarkVariable = "UTF8FS_BOOKMARK"

// A bookmark says up to when one run's model has been told of refusals. It lasts no longer than the run.
type bookmark struct {
	// The paths are bytes because JSON strings cannot hold every name.
	Source, Log []byte
	Told        time.Time
}

func (b *bookmark) write(path string) error {
	text, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return replaceFile(path, text)
}

// newBookmark also removes those of runs that were killed.
func newBookmark(p *Project) (string, error) {
	dir := filepath.Join(p.Folder, "runs")
	entries, _ := os.ReadDir(dir) // there may have been no run
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	path := filepath.Join(dir, strconv.Itoa(os.Getpid()))
	return path, (&bookmark{[]byte(p.Source), []byte(p.Log), time.Now()}).write(path)
}

// Refusals returns the saves that were refused after a time, in a source and its repository's other work trees.
func Refusals(log, source string, after time.Time) (refusals []records.Entry, err error) {
	others := map[string]bool{records.Text(worktrees.Main(source)): true}
	for _, tree := range worktrees.Linked(source) {
		others[records.Text(tree)] = true
	}
	err = records.NewLog(log, source).Read("/", func(e records.Entry) {
		switch {
		case e.Event != records.Refused || !e.Time.After(after):
		case e.Source == records.Text(source):
			refusals = append(refusals, e)
		case others[e.Source]:
			e.Path = filepath.Join(e.Source, e.Path)
			refusals = append(refusals, e)
		}
	})
	return refusals, err
}

// Hook reads a tool's event, and answers with the refusals that the model has not been told of.
func Hook(in io.Reader, out io.Writer) error {
	var event struct {
		Name string `json:"hook_event_name"`
	}
	if err := json.NewDecoder(in).Decode(&event); err != nil {
		return fmt.Errorf("the hook's input: %w", err)
	}
	path := os.Getenv(bookmarkVariable)
	var b bookmark
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &b) != nil {
		return nil // the run has ended, or the state folder is gone
	}
	refusals, err := Refusals(string(b.Log), string(b.Source), b.Told)
	if len(refusals) == 0 {
		return err
	}
	b.Told = refusals[len(refusals)-1].Time
	var answer struct {
		Output struct {
			Event   string `json:"hookEventName"`
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}
	answer.Output.Event, answer.Output.Context = event.Name, explain(refusals)
	return errors.Join(json.NewEncoder(out).Encode(answer), b.write(path))
}

// explain leaves out what is said twice, as when a tool tries a second way to save.
func explain(refusals []records.Entry) string {
	const most = 5
	var text strings.Builder
	said := map[string]bool{}
	for i := len(refusals) - 1; i >= 0 && len(said) < most; i-- {
		e := refusals[i]
		e.Kept, e.Program = "", ""
		if key := e.Place() + e.Message; !said[key] {
			said[key] = true
			ui.WriteEntry(&text, "utf8fs: ", "utf8fs: ", &e)
		}
	}
	return text.String()
}
