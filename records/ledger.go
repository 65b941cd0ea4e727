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

// The ledger is a text file to which every process appends, and whose new lines
// every process replays. Only the holder of its lock replaces it by a shorter one.
// After the header, a line is one of
//
//	pin ENCODING "PATH"
//	unpin "PATH"
//	saved INODE BIRTH FINGERPRINT FORM "PATH"
//	gone "PATH"
const (
	ledgerName   = "utf8fs forms "
	ledgerFormat = 1
	ledgerHeader = ledgerName + "1"
)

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
	// ignoresCase, if set, says so of the source that the state is used for.
	ignoresCase func() bool

	mu      sync.Mutex
	file    *os.File
	read    int64 // bytes replayed
	lines   int
	pins    map[string]*codec.Encoding
	saved   map[string]savedForms
	byInode map[inode]string
	// pinEdits counts the changes to pins, for those who cache their effect.
	pinEdits uint64
	// damaged counts the lines that did not parse and are not in the log yet.
	damaged int
	// readOnly says that file could be opened only for reading.
	readOnly bool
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
	if st.Nlink == 0 || st.Size < l.read { // not open yet, compacted, or cut short
		if err := l.reopen(0); err != nil || l.file == nil {
			return 0, err
		}
		return l.catchUp()
	}
	if st.Size == l.read {
		return st.Size, nil
	}
	added := make([]byte, st.Size-l.read)
	if err := readFull(l.file, added, l.read); err != nil {
		return 0, err
	}
	if l.read == 0 {
		if err := l.checkFormat(added); err != nil {
			return 0, err
		}
	}
	l.replay(added[:bytes.LastIndexByte(added, '\n')+1])
	return st.Size, nil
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
	l.readOnly = flag == 0 && (errors.Is(err, unix.EROFS) || errors.Is(err, fs.ErrPermission)) // as in a sandbox
	if l.readOnly {
		l.file, err = OpenPrivate(l.path, os.O_RDONLY)
	}
	if flag == 0 && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)) {
		return nil // there is no state yet, or no place for it, as with HOME=/dev/null
	}
	l.pins, l.saved, l.byInode = map[string]*codec.Encoding{}, map[string]savedForms{}, map[inode]string{}
	return err
}

// checkFormat refuses a file that a later utf8fs wrote. Any other header is taken for a damaged one.
func (l *ledger) checkFormat(start []byte) error {
	header, _, _ := bytes.Cut(start, []byte("\n"))
	rest, named := strings.CutPrefix(string(header), ledgerName)
	number, _, _ := strings.Cut(rest, " ")
	if format, err := strconv.Atoi(number); named && err == nil && format > ledgerFormat {
		return fmt.Errorf("%s is in a format that this utf8fs does not know (%.40q); upgrade utf8fs", l.path, header)
	}
	return nil
}

// replay passes over the lines that do not parse. The others stand by themselves.
func (l *ledger) replay(text []byte) {
	for raw := range bytes.Lines(text) {
		line := string(raw[:len(raw)-1])
		if line != ledgerHeader && line != "" && !l.apply(line) {
			l.damaged++
		}
		l.read += int64(len(raw))
		l.lines++
	}
}

// apply reports whether the line parses.
func (l *ledger) apply(line string) bool {
	head, _, _ := strings.Cut(line, `"`)
	path, err := strconv.Unquote(line[len(head):])
	if err != nil {
		return false
	}
	switch words := strings.Fields(head); {
	case len(words) == 2 && words[0] == "pin":
		enc, err := ParsePin(words[1])
		if err != nil {
			return false
		}
		l.pins[path] = enc
		l.pinEdits++
	case len(words) == 1 && words[0] == "unpin":
		delete(l.pins, path)
		l.pinEdits++
	case len(words) == 1 && words[0] == "gone":
		l.drop(path, l.saved[path][0].inode)
		l.drop(path, l.saved[path][1].inode)
		delete(l.saved, path)
	case len(words) == 5 && words[0] == "saved":
		return l.applySaved(path, words[1:])
	default:
		return false
	}
	return true
}

func (l *ledger) applySaved(path string, words []string) bool {
	number, err1 := strconv.ParseUint(words[0], 10, 64)
	birth, err2 := strconv.ParseInt(words[1], 10, 64)
	sum, err3 := strconv.ParseUint(words[2], 16, 64)
	form, err4 := codec.ParseForm(words[3])
	if cmp.Or(err1, err2, err3, err4) != nil {
		return false
	}
	latest, old := savedForm{inode{number, birth}, fingerprint(sum), form, l.lines}, l.saved[path]
	if old[1].inode != old[0].inode {
		l.drop(path, old[1].inode)
	}
	l.saved[path] = savedForms{latest, old[0]}
	l.byInode[latest.inode] = path
	return true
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
	for {
		if gone, err := l.append(text); err != nil || !gone {
			return err
		}
	}
}

// append reports whether the file was replaced meanwhile, in which case the text may have gone with it.
func (l *ledger) append(text string) (gone bool, err error) {
	size, locked, err := l.lock()
	if err != nil {
		return false, err
	}
	file := l.file
	defer unlock(file)
	if l.read == 0 {
		text = ledgerHeader + "\n" + text
	}
	if size > l.read { // a full disk cut the last line short
		text = "\n" + text
	}
	if _, err := file.WriteString(text); err != nil {
		return false, err
	}
	if _, err := l.catchUp(); err != nil || l.file != file {
		return true, err
	}
	if overgrown := l.lines > 4*(len(l.saved)+len(l.pins))+10_000 || len(l.saved) > MaxSavedForms*9/8; overgrown && locked {
		_ = l.compact() // the long ledger is still right
	}
	return false, nil
}

// lock opens the current file, tries for its lock, replays it, and returns its size.
func (l *ledger) lock() (size int64, locked bool, err error) {
	for {
		if l.file == nil || l.readOnly {
			if err := l.reopen(os.O_CREATE); err != nil {
				return 0, false, err
			}
		}
		file := l.file
		locked = lockBriefly(file, unix.LOCK_EX)
		if size, err = l.catchUp(); err != nil {
			unlock(file)
		}
		if err != nil || l.file == file {
			return size, locked, err
		}
	}
}

// unlock may be given a closed file, whose lock is gone already.
func unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }

// takeDamage returns the number of damaged lines, and drops them so that they are reported only once.
func (l *ledger) takeDamage() (lines int) {
	if lines = l.damaged; lines == 0 {
		return 0
	}
	if _, locked, err := l.lock(); err == nil && locked {
		_ = l.compact() // otherwise the next process reports them again
		unlock(l.file)
	}
	l.damaged = 0
	return lines
}

// compact replaces the locked file by one with only the lines that still count.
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
	return replace(l.file, l.read, text.Bytes())
}
