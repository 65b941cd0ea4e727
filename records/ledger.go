package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
)

// The ledger is a text file to which every process appends under a lock, and
// whose new lines every process replays. After the header, a line is one of
//
//	pin ENCODING "PATH"
//	unpin "PATH"
//	saved INODE BIRTH FINGERPRINT FORM "PATH"
//	gone "PATH"
const ledgerHeader = "utf8fs forms 1"

// MaxSavedForms is how many files keep their saved form; the oldest go first.
const MaxSavedForms = 250_000

// inode is an [ID] without the device number, which can change at a reboot.
type inode struct {
	number uint64
	birth  int64
}

type savedForm struct {
	inode inode
	print fingerprint
	form  codec.Form
	line  int
}

// savedForms holds a path's latest form and the one before, which applies
// again after an undo or if the save never reached the source.
type savedForms [2]savedForm

type ledger struct {
	path string

	mu      sync.Mutex
	file    *os.File
	read    int64 // bytes replayed
	lines   int
	pins    map[string]*codec.Encoding
	saved   map[string]savedForms
	byInode map[inode]string
	// pinEdits counts the changes to pins, for those who cache their effect.
	pinEdits uint64
}

func (l *ledger) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return nil
	}
	err := l.file.Close()
	l.file = nil
	return err
}

// catchUp replays what has been appended, and returns the file's size.
func (l *ledger) catchUp() (int64, error) {
	var st unix.Stat_t
	if l.file != nil {
		if err := unix.Fstat(int(l.file.Fd()), &st); err != nil {
			return 0, err
		}
	}
	if st.Nlink == 0 { // not open yet, or compacted
		if err := l.reopen(0); err != nil || l.file == nil {
			return 0, err
		}
		return l.catchUp()
	}
	if st.Size <= l.read {
		return st.Size, nil
	}
	added := make([]byte, st.Size-l.read)
	if err := readFull(l.file, added, l.read); err != nil {
		return 0, err
	}
	return st.Size, l.replay(added[:bytes.LastIndexByte(added, '\n')+1])
}

func (l *ledger) reopen(flag int) error {
	if l.file != nil {
		_ = l.file.Close()
	}
	if len(l.pins) > 0 {
		l.pinEdits++
	}
	l.read, l.lines, l.pins, l.saved, l.byInode = 0, 0, nil, nil, nil
	var err error
	l.file, err = OpenPrivate(l.path, os.O_RDWR|os.O_APPEND|flag)
	if flag == 0 && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	l.pins, l.saved, l.byInode = map[string]*codec.Encoding{}, map[string]savedForms{}, map[inode]string{}
	return err
}

func (l *ledger) replay(text []byte) error {
	for raw := range bytes.Lines(text) {
		line := string(raw[:len(raw)-1])
		if l.read == 0 && line != ledgerHeader {
			return fmt.Errorf("%s is in a format that this utf8fs does not know (%.40q); upgrade utf8fs", l.path, line)
		}
		l.apply(line)
		l.read += int64(len(raw))
		l.lines++
	}
	return nil
}

// apply skips a line that does not parse: a full disk may have cut it short.
func (l *ledger) apply(line string) {
	head, _, _ := strings.Cut(line, `"`)
	path, err := strconv.Unquote(line[len(head):])
	if err != nil {
		return
	}
	switch words := strings.Fields(head); {
	case len(words) == 2 && words[0] == "pin":
		if enc, err := ParsePin(words[1]); err == nil {
			l.pins[path] = enc
			l.pinEdits++
		}
	case len(words) == 1 && words[0] == "unpin":
		delete(l.pins, path)
		l.pinEdits++
	case len(words) == 1 && words[0] == "gone":
		l.drop(path, l.saved[path][0].inode)
		l.drop(path, l.saved[path][1].inode)
		delete(l.saved, path)
	case len(words) == 5 && words[0] == "saved":
		number, err1 := strconv.ParseUint(words[1], 10, 64)
		birth, err2 := strconv.ParseInt(words[2], 10, 64)
		sum, err3 := strconv.ParseUint(words[3], 16, 64)
		form, err4 := codec.ParseForm(words[4])
		if cmp.Or(err1, err2, err3, err4) != nil {
			return
		}
		latest, old := savedForm{inode{number, birth}, fingerprint(sum), form, l.lines}, l.saved[path]
		if old[1].inode != old[0].inode {
			l.drop(path, old[1].inode)
		}
		l.saved[path] = savedForms{latest, old[0]}
		l.byInode[latest.inode] = path
	}
}

func (l *ledger) drop(path string, i inode) {
	if l.byInode[i] == path {
		delete(l.byInode, i)
	}
}

func pinLine(path string, enc *codec.Encoding) string {
	return fmt.Sprintf("pin %s %q\n", enc.Name(), path)
}

func (s savedForm) text(path string) string {
	return fmt.Sprintf("saved %d %d %x %s %q\n", s.inode.number, s.inode.birth, uint64(s.print), s.form, path)
}

// view calls look on the ledger as it is now.
func (l *ledger) view(look func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.catchUp(); err != nil {
		return err
	}
	look()
	return nil
}

// update appends the lines that compose derives from the current ledger.
func (l *ledger) update(compose func() string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.catchUp(); err != nil {
		return err
	}
	text := compose()
	if text == "" {
		return nil
	}
	size, err := l.lock()
	if err != nil {
		return err
	}
	defer unix.Flock(int(l.file.Fd()), unix.LOCK_UN) //nolint:errcheck // closing releases it too
	switch {
	case l.read == 0:
		text, err = ledgerHeader+"\n"+text, l.file.Truncate(0)
	case size > l.read: // a line cut short
		err = l.file.Truncate(l.read)
	}
	if err != nil {
		return err
	}
	if _, err := l.file.WriteString(text); err != nil {
		return err
	}
	if err := l.replay([]byte(text)); err != nil {
		return err
	}
	if l.lines > 4*(len(l.saved)+len(l.pins))+10_000 || len(l.saved) > MaxSavedForms*9/8 {
		_ = l.compact() // the long ledger is still right
	}
	return nil
}

// lock takes the lock of the current file, replays it, and returns its size.
func (l *ledger) lock() (int64, error) {
	for {
		if l.file == nil {
			if err := l.reopen(os.O_CREATE); err != nil {
				return 0, err
			}
		}
		locked := l.file
		if err := unix.Flock(int(locked.Fd()), unix.LOCK_EX); err != nil {
			return 0, err
		}
		size, err := l.catchUp()
		if err != nil {
			_ = unix.Flock(int(locked.Fd()), unix.LOCK_UN)
		}
		if err != nil || l.file == locked {
			return size, err
		}
	}
}

// compact replaces the file by one with only the lines that still count.
func (l *ledger) compact() error {
	text := bytes.NewBufferString(ledgerHeader + "\n")
	for path, enc := range l.pins {
		text.WriteString(pinLine(path, enc))
	}
	paths := slices.SortedFunc(maps.Keys(l.saved), func(a, b string) int { return l.saved[a][0].line - l.saved[b][0].line })
	for _, path := range paths[max(0, len(paths)-MaxSavedForms):] {
		forms := l.saved[path]
		for _, s := range slices.Backward(forms[:]) {
			if s.form.Encoding != nil {
				text.WriteString(s.text(path))
			}
		}
	}
	next, err := OpenPrivate(l.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = text.WriteTo(next)
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return errors.Join(err, os.Remove(next.Name()))
	}
	return os.Rename(next.Name(), l.path)
}
