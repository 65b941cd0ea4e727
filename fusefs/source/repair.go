package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// Repair finishes with the saves that a killed process left behind, in any
// source: it removes their temp files, and puts back the old bytes of a file
// that was half rewritten. What it cannot reach now is left for the next call,
// as is what lies in the covered folders, whose paths lead to a view.
func Repair(config Config, covered ...string) error {
	state := records.OpenState(config.StateDir)
	defer state.Close()
	if config.LogPath == "" {
		config.LogPath = state.LogPath()
	}
	dir := newJournal(config.StateDir).dir
	slots, err := os.ReadDir(dir)
	err = ignoreMissing(err)
	for _, slot := range slots {
		err = errors.Join(err, repairSlot(filepath.Join(dir, slot.Name()), state, config.LogPath, covered))
	}
	return err
}

func repairSlot(name string, state *records.State, logPath string, covered []string) error {
	slot, err := os.Open(name)
	if err != nil {
		return ignoreMissing(err)
	}
	defer slot.Close()
	if unix.Flock(int(slot.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || !isLinked(slot) {
		return nil // its process is alive, or another repair was first
	}
	content, err := io.ReadAll(slot)
	if err != nil {
		return err
	}
	var i intent
	header, body, _ := bytes.Cut(content, []byte{'\n'})
	if json.Unmarshal(header, &i) != nil { // done, or never begun
		return os.Remove(name)
	}
	if i.Format != journalFormat || min(i.OldSize, i.NewSize) < 0 || i.OldSize+i.NewSize > len(body) {
		return fmt.Errorf("%s is in a format that this utf8fs does not know", name)
	}
	i.old, i.new = body[:i.OldSize], body[i.OldSize:][:i.NewSize]
	if i.Kept != nil {
		return errors.Join(i.reportKept(logPath), os.Remove(name))
	}
	path := filepath.Join(string(i.Root), string(i.Path))
	if slices.ContainsFunc(covered, func(dir string) bool { return records.Within(path, dir) }) {
		return nil
	}
	root, err := OpenRoot(string(i.Root))
	if err != nil {
		return ignoreMissing(err) // its disk may come back
	}
	defer root.Close()
	if err := ignoreMissing(i.repair(root, state, records.NewLog(logPath, string(i.Root)))); err != nil {
		return fmt.Errorf("cannot repair an interrupted save of %s: %w", path, err)
	}
	return os.Remove(name)
}

func (i *intent) reportKept(logPath string) error {
	return records.NewLog(logPath, string(i.Root)).Write(records.Entry{
		Event: records.Notice, Reason: records.Repaired, Path: string(i.Path), Kept: string(i.Kept),
		Message: "a save was interrupted; the text that it had written is kept",
	})
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil
	}
	return err
}

func (i *intent) repair(root *Root, state *records.State, log *records.Log) error {
	at, err := root.Locate(string(i.Path))
	if err != nil {
		return err
	}
	defer at.Close()
	if i.Temp {
		return at.Unlink()
	}
	file, err := at.Open(unix.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var tail []byte
	size := info.Size - i.Offset
	fits := info.Ino == i.Ino && size >= int64(min(len(i.old), len(i.new))) && size <= int64(max(len(i.old), len(i.new)))
	if fits {
		if tail, err = records.ReadAll(io.NewSectionReader(file, i.Offset, size), size); err != nil {
			return err
		}
		if bytes.Equal(tail, i.old) || bytes.Equal(tail, i.new) {
			return nil
		}
	}
	entry := records.Entry{Event: records.Notice, Reason: records.Repaired, Path: at.Path}
	switch {
	case fits && i.explains(tail):
		entry.Message = "a save was interrupted; the file has its old bytes again"
		err = errors.Join(restore(file, i.Offset, i.old), file.Sync())
	case len(i.old) > 0:
		entry.Message = fmt.Sprintf("a save was interrupted and the file has changed since, so it is left alone; "+
			"its old bytes from offset %d on are kept", i.Offset)
		entry.Kept, err = state.Keep(filepath.Join(string(i.Root), at.Path), bytes.NewReader(i.old))
	default:
		return nil
	}
	if err == nil {
		_ = log.Write(entry) // the repair stands without a log
	}
	return err
}

// explains reports whether every byte of tail is the old or the new one, so that nobody else wrote it.
func (i *intent) explains(tail []byte) bool {
	for at, b := range tail {
		if (at >= len(i.old) || b != i.old[at]) && (at >= len(i.new) || b != i.new[at]) {
			return false
		}
	}
	return true
}
