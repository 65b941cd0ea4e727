package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// Traces say where files have come from and gone to. They are kept in hash
// buckets on disk, so looking one up takes no memory that grows with their number.
// A bucket is a file of lines, each begun with its newline, so that one which a
// full disk has cut short spoils no other:
//
//	KEY 1 KIND STAMP MAKING FORM HISTORY SIZE HASH "PATH" "OTHER"
const (
	tracesFolder = "traces"
	traceFormat  = "1"
	// tracesPerPath is how many of a path's latest traces outlast a compaction.
	tracesPerPath = 8
	// A bucket is compacted each time that it doubles, from this size on.
	smallBucket = 64 << 10
)

// TraceKind says what happened at a path.
type TraceKind string

// The kinds of traces.
const (
	// Made is a file that was created or replaced through the view.
	Made TraceKind = "made"
	// Removed is a file that was unlinked, or replaced by a move.
	Removed TraceKind = "removed"
	// Cleared is a file that went with nothing to pass on, such as a temp file.
	Cleared TraceKind = "cleared"
	// Left and Came are the two ends of a move.
	Left TraceKind = "left"
	Came TraceKind = "came"
)

// Making says how a file that was created through the view got its stored bytes.
type Making string

// The ways to make a file. One that was in the source before has none.
const (
	// Written is text that was encoded afresh.
	Written Making = "written"
	// Continued has the bytes of an earlier file.
	Continued Making = "continued"
)

// Trace is one event in the life of a path.
type Trace struct {
	Kind  TraceKind
	Stamp Stamp
	// Path is a real path. Other is the other end of a move.
	Path, Other string
	Making      Making
	// Form is that of a text file that was removed or has left, as [Forms.Spell] gives it.
	Form string
	// History names the entry with a removed file's bytes.
	History string
	// Size and Hash are those of a removed file's view. For a file that was made or came, Hash stands for its inode.
	Size int64
	Hash uint64
}

// Arrives reports whether the trace is of a file's coming to its path.
func (t *Trace) Arrives() bool { return t.Kind == Made || t.Kind == Came }

// TraceKey is what traces are looked up by.
type TraceKey struct {
	family string
	hash   uint64
}

const textFamily = "text"

// FileKey finds the traces of the files at a real path.
func FileKey(path string) TraceKey { return TraceKey{"file", xxh3.HashString(path)} }

// FolderKey finds the moves of the folders at a real path.
func FolderKey(path string) TraceKey { return TraceKey{"folder", xxh3.HashString(path)} }

// NameKey finds how a name was stored, by the real path of its folder and its spelling in the view.
func NameKey(path string) TraceKey { return TraceKey{"name", xxh3.HashString(path)} }

// TextKeySize is how much of a view's start goes into its key.
const TextKeySize = 512

// TextKey finds the removed files with this base name whose view starts so.
func TextKey(name string, view []byte) TraceKey {
	return TraceKey{textFamily, xxh3.HashSeed(view[:min(len(view), TextKeySize)], xxh3.HashString(name))}
}

func (s *State) bucket(key TraceKey) string {
	return fmt.Sprintf("%s/%s/%s-%02x", s.dir, tracesFolder, key.family, byte(key.hash))
}

func (key TraceKey) lineStart() []byte { return fmt.Appendf(nil, "\n%016x ", key.hash) }

func orDash(word string) string {
	if word == "" {
		return "-"
	}
	return word
}

func (t *Trace) appendTo(line []byte) []byte {
	return fmt.Appendf(line, "%s %s %x %s %s %s %x %x %q %q",
		traceFormat, t.Kind, t.Stamp, orDash(string(t.Making)), orDash(t.Form), orDash(t.History), t.Size, t.Hash, t.Path, t.Other)
}

// parseTrace reads a line after its key. It passes over one that is damaged, or of a later format.
func parseTrace(line string) (t Trace, ok bool) {
	const fields = 9
	words := strings.SplitN(line, " ", fields)
	if len(words) < fields || words[0] != traceFormat {
		return t, false
	}
	path, err1 := strconv.QuotedPrefix(words[8])
	stamp, err2 := strconv.ParseInt(words[2], 16, 64)
	size, err3 := strconv.ParseInt(words[6], 16, 64)
	hash, err4 := strconv.ParseUint(words[7], 16, 64)
	other, err5 := strconv.Unquote(strings.TrimPrefix(words[8][len(path):], " "))
	path, _ = strconv.Unquote(path)
	word := func(i int) string { return strings.TrimPrefix(words[i], "-") }
	t = Trace{TraceKind(words[1]), Stamp(stamp), path, other, Making(word(3)), word(4), word(5), size, hash}
	return t, errors.Join(err1, err2, err3, err4, err5) == nil
}

// AddTrace files a trace under a key.
func (s *State) AddTrace(key TraceKey, t *Trace) error {
	f, err := openShared(s.bucket(key))
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := f.Write(t.appendTo(key.lineStart()))
	size := f.size + int64(n)
	if doubled := bits.Len64(uint64(size)) > bits.Len64(uint64(f.size)); err == nil && f.locked && doubled && size > smallBucket {
		_ = sift(f.File, size, s.stillCounts(key.family)) // the long bucket is still right
	}
	return err
}

// Traces returns those under a key, oldest first.
func (s *State) Traces(key TraceKey) []Trace { return s.LastTraces(key, math.MaxInt) }

// LastTraces is like Traces, and spares reading all but the latest few. A temp file's path can have hundreds.
func (s *State) LastTraces(key TraceKey, most int) (traces []Trace) {
	f, err := OpenPrivate(s.bucket(key), os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	bucket, start := borrow(size), key.lineStart()
	defer giveBack(bucket)
	n, _ := f.ReadAt(*bucket, 0)
	var lines [][]byte
	for _, rest, found := bytes.Cut((*bucket)[:n], start); found; _, rest, found = bytes.Cut(rest, start) {
		line, _, _ := bytes.Cut(rest, []byte{'\n'})
		lines = append(lines, line)
	}
	for _, line := range slices.Backward(lines) {
		if t, ok := parseTrace(string(line)); ok {
			if traces = append(traces, t); len(traces) == most {
				break
			}
		}
	}
	slices.Reverse(traces)
	return traces
}

// stillCounts returns the test for a compaction, which meets the latest traces first.
func (s *State) stillCounts(family string) func(*Trace) bool {
	seen := map[string]int{}
	return func(t *Trace) bool {
		if family != textFamily {
			if seen[t.Path]++; t.Kind == Cleared && seen[t.Path] == 1 {
				seen[t.Path] += tracesPerPath
			}
			return seen[t.Path] <= tracesPerPath
		}
		text := fmt.Sprint(t.Hash, t.Path)
		seen[text]++
		return seen[text] == 1 && (t.History == "" || s.HasHistory(t.History))
	}
}

// sift rewrites a bucket with the traces that keep accepts.
func sift(bucket *os.File, size int64, keep func(*Trace) bool) error {
	text, err := ReadAll(bucket, size)
	if err != nil {
		return err
	}
	var kept []string
	dropped := 0
	for _, line := range slices.Backward(strings.Split(string(text), "\n")[1:]) {
		_, rest, _ := strings.Cut(line, " ")
		if t, ok := parseTrace(rest); !ok || keep(&t) {
			kept = append(kept, "\n"+line)
		} else {
			dropped++
		}
	}
	if slices.Reverse(kept); dropped == 0 {
		return nil
	}
	return replace(bucket, size, []byte(strings.Join(kept, "")))
}

// forgetTraces erases those at or below a real path, and returns how many told of a removal or a move.
func (s *State) forgetTraces(path string) (gone int, err error) {
	buckets, err := os.ReadDir(filepath.Join(s.dir, tracesFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, bucket := range buckets {
		f, failed := openShared(filepath.Join(s.dir, tracesFolder, bucket.Name()))
		if failed == nil {
			failed = sift(f.File, f.size, func(t *Trace) bool {
				if Within(t.Path, path) && (t.Kind == Removed || t.Kind == Left) {
					gone++
				}
				return !Within(t.Path, path)
			})
			_ = f.Close()
		}
		err = errors.Join(err, failed)
	}
	// A folder above it that was moved must not pass a form on either.
	if len(s.Events(path)) > 0 {
		gone++
		err = errors.Join(err, s.AddTrace(FileKey(path), &Trace{Kind: Made, Stamp: s.Stamp(), Path: path}))
	}
	return gone, err
}

// PathEvent is a trace as it bears on one path. For the move of a folder above, Other leads to the same name below.
type PathEvent struct {
	Trace
	WithFolder bool
}

// Events returns what has happened at a real path, oldest first.
func (s *State) Events(path string) []PathEvent { return s.LastEvents(path, math.MaxInt) }

// LastEvents is like Events, with only the latest few of the files that were there.
func (s *State) LastEvents(path string, most int) (events []PathEvent) {
	for _, t := range s.LastTraces(FileKey(path), most) {
		if t.Path == path {
			events = append(events, PathEvent{t, false})
		}
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, t := range s.Traces(FolderKey(dir)) {
			if t.Path == dir {
				t.Path, t.Other = path, t.Other+path[len(dir):]
				events = append(events, PathEvent{t, true})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b PathEvent) int { return cmp.Compare(a.Stamp, b.Stamp) })
	return events
}
