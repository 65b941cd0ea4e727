package records

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/utf8fs/utf8fs/codec"
)

// LogBytes is the size at which the log is moved to NAME.1, replacing the one before.
const LogBytes = 8 << 20

const logFormat = 1

// Log is the record of refusals and notices, one JSON object a line. Several
// processes may write to one.
type Log struct {
	path, source string
	// Echo, if set, is given every entry as well.
	Echo func(Entry)
}

// LogPath returns the place of the log when no other is asked for.
func (s *State) LogPath() string { return filepath.Join(s.dir, "log.jsonl") }

// NewLog returns the log at path, for entries about the given source.
func NewLog(path, source string) *Log { return &Log{path: path, source: source} }

// Path returns the log's place.
func (l *Log) Path() string { return l.path }

// Text makes any bytes valid UTF-8, without loss.
func Text(name string) string { return string(codec.UTF8.Decode([]byte(name))) }

// Write appends entries, whose Path is relative to the source.
func (l *Log) Write(entries ...Entry) error {
	var lines []byte
	for _, e := range entries {
		e.Format, e.Time, e.Source, e.Path, e.Stored = logFormat, time.Now(), Text(l.source), Text(e.Path), Text(e.Stored)
		if e.Stored == e.Path {
			e.Stored = ""
		}
		line, err := json.Marshal(e)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
		if l.Echo != nil {
			l.Echo(e)
		}
	}
	f, err := openShared(l.path)
	if err != nil {
		return err
	}
	defer f.Close()
	if last := []byte{'\n'}; f.size > 0 && readFull(f, last, f.size-1) == nil && last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...) // a full disk cut the last entry short
	}
	if _, err := f.Write(lines); err != nil {
		return err
	}
	if f.locked && f.regular && f.size+int64(len(lines)) > LogBytes {
		return os.Rename(l.path, l.path+".1")
	}
	return nil
}

// Read passes on the entries about files at or below the real path, oldest first.
func (l *Log) Read(path string, each func(Entry)) error {
	done, cancel := context.WithCancel(context.Background())
	cancel()
	return l.Follow(done, path, each)
}

// Follow is like Read, and goes on with new entries until ctx ends.
func (l *Log) Follow(ctx context.Context, path string, each func(Entry)) error {
	t := logTail{path: Text(path), each: each}
	defer t.close()
	if err := t.advance(l.path + ".1"); err != nil {
		return err
	}
	for {
		if err := t.advance(l.path); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// logTail reads a log across rotations.
type logTail struct {
	path    string
	each    func(Entry)
	file    *os.File
	partial []byte
}

func (t *logTail) close() {
	if t.file != nil {
		_ = t.file.Close()
	}
	t.file, t.partial = nil, nil
}

// advance finishes the open file, and then moves on to name if that is another.
func (t *logTail) advance(name string) error {
	named, err := os.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if t.file != nil {
		held, err := t.file.Stat()
		if err := errors.Join(err, t.drain()); err != nil || os.SameFile(held, named) {
			return err
		}
	}
	if named == nil || !named.Mode().IsRegular() {
		return nil
	}
	t.close()
	if t.file, err = os.Open(name); err != nil {
		return err
	}
	return t.drain()
}

func (t *logTail) drain() error {
	r := bufio.NewReader(t.file)
	for {
		line, err := r.ReadBytes('\n')
		t.partial = append(t.partial, line...)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var e Entry
		if json.Unmarshal(t.partial, &e) == nil && e.concerns(t.path) {
			t.each(e)
		}
		t.partial = t.partial[:0]
	}
}
