package records

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// Cache sizes, in files and in folders.
const (
	cachedFiles   = 200_000
	cachedFolders = 8192
)

// Forms decides the forms of one source's files. Paths are relative to the
// source and hold stored names. It is safe for concurrent use.
type Forms struct {
	// ArchiveOf, if set, returns the archive that a folder shows, or "". The archive's pin holds for that folder.
	ArchiveOf func(folder string) string
	// IsFolder says that the source is one, so that the rule files above it apply. Those around an archive do not.
	IsFolder bool

	fsys    fs.FS
	root    string
	state   *State
	log     *Log
	options Options

	// generation changes when pins or rules do, which outdates every record.
	generation atomic.Uint64
	pinEdits   atomic.Uint64
	// remembering keeps Prepare from caching a form that a save has just replaced.
	remembering sync.RWMutex

	records  *lru.Cache[ID, *Record]
	examined *lru.Cache[ID, *examined]
	grown    *lru.Cache[ID, growth]
	// changed holds the time at which a folder's files were last seen to change.
	changed     *lru.Cache[string, int64]
	noticed     *lru.Cache[string, struct{}]
	ruleFiles   *freshCache[string, *ruleFiles]
	listings    *freshCache[string, *listing]
	samples     *freshCache[folderLanguage, *sample]
	conventions *freshCache[folderLanguage, convention]
}

// NewForms returns the forms of the source at the real path root. The files
// of fsys must implement [io.ReaderAt].
func NewForms(fsys fs.FS, root string, state *State, log *Log, options Options) *Forms {
	return &Forms{
		fsys: fsys, root: root, state: state, log: log, options: options,
		records:     newLRU[ID, *Record](cachedFiles),
		examined:    newLRU[ID, *examined](cachedFolders * 4),
		grown:       newLRU[ID, growth](cachedFolders),
		changed:     newLRU[string, int64](cachedFolders),
		noticed:     newLRU[string, struct{}](cachedFolders),
		ruleFiles:   newFreshCache[string, *ruleFiles](cachedFolders),
		listings:    newFreshCache[string, *listing](cachedFolders),
		samples:     newFreshCache[folderLanguage, *sample](cachedFolders),
		conventions: newFreshCache[folderLanguage, convention](cachedFolders),
	}
}

// RealPath returns the absolute path under which the state knows a file.
func (f *Forms) RealPath(path string) string { return filepath.Join(f.root, path) }

// Reconsider makes every form be decided again, after a change to pins or rules.
func (f *Forms) Reconsider() {
	f.ruleFiles.expire()
	f.listings.expire()
	f.samples.expire()
	f.conventions.expire()
	f.generation.Add(1)
}

// Changed makes the files in a folder be looked at again before they count as neighbours.
func (f *Forms) Changed(dir string) {
	f.changed.Add(dir, time.Now().UnixNano())
	f.conventions.expire()
}

// ChangedHere is like Changed, but spares the folders around dir a new look.
func (f *Forms) ChangedHere(dir string) { f.changed.Add(dir, time.Now().UnixNano()) }

func (f *Forms) changedAt(dir string) int64 {
	at, _ := f.changed.Peek(dir)
	return at
}

// Refresh takes in the pins that other processes have set.
func (f *Forms) Refresh() error {
	f.ruleFiles.expire()
	_, err := f.recall(".", ID{})
	return err
}

// Generation changes whenever pins or rules are known to have changed.
func (f *Forms) Generation() uint64 { return f.generation.Load() }

// outdate makes a file be decided again, keeping what is known of its bytes.
func (f *Forms) outdate(id ID) {
	if old, ok := f.records.Peek(id); ok {
		stale := *old
		stale.generation--
		f.records.Add(id, &stale)
	}
}

// Discard forgets a file that is gone, or whose content does not match its record.
func (f *Forms) Discard(id ID) {
	f.records.Remove(id)
	f.examined.Remove(id)
}

// notice logs something once.
func (f *Forms) notice(e Entry) {
	if again, _ := f.noticed.ContainsOrAdd(e.Path+"\x00"+e.Message, struct{}{}); !again {
		e.Event = Notice
		_ = f.log.Write(e) // reading goes on without a log
	}
}

// Cached returns the record of this version if it needs no reading, or nil.
func (f *Forms) Cached(path string, v Version) *Record {
	r, ok := f.records.Get(v.ID)
	if !ok || r.Version != v || r.path != path || r.seen.recent || r.generation != f.generation.Load() {
		return nil
	}
	return r
}

// Lookup returns the record of the file at path, whose bytes at version v are in src.
func (f *Forms) Lookup(path string, v Version, src io.ReaderAt) (*Record, error) {
	if r := f.Cached(path, v); r != nil {
		return r, nil
	}
	if InRepository(path) {
		return Opaque(v), nil
	}
	m, err := f.recall(path, v.ID)
	if err != nil {
		return nil, err
	}
	r := &Record{Version: v, path: path, generation: f.generation.Load()}
	if v.Size <= SmallFile {
		err = f.lookupSmall(r, &m, src)
	} else {
		err = f.lookupLarge(r, &m, src)
	}
	if err != nil {
		return nil, err
	}
	f.records.Add(v.ID, r)
	return r, nil
}

// Prepare makes a file's record ahead of need. Unlike Lookup, it may run beside a save of that file.
func (f *Forms) Prepare(path string, v Version, src io.ReaderAt) {
	f.remembering.RLock()
	defer f.remembering.RUnlock()
	_, _ = f.Lookup(path, v, src) // whoever needs the file meets the error again
}

func (f *Forms) lookupSmall(r *Record, m *ledgerEntry, src io.ReaderAt) (err error) {
	stored := borrow(r.Version.Size)
	defer giveBack(stored)
	recent := r.Version.Recent()
	if err := readFull(src, *stored, 0); err != nil {
		return err
	}
	if r.seen = f.known(r.path, r.Version); r.seen == nil {
		r.seen = newExamined(r.path, r.Version, detect.Examine(*stored), *stored)
		r.seen.recent = recent
	}
	f.decide(r, m, bytes.NewReader(*stored))
	if r.Size = r.Version.Size; r.Converted() {
		r.Size = r.Form.Size(*stored)
	}
	return nil
}

// newExamined takes a file's content, of which it needs only the ends.
func newExamined(path string, v Version, evidence detect.Evidence, content []byte) *examined {
	seen := &examined{version: v, extension: extensionOf(path), evidence: evidence}
	if evidence.MayBeText() {
		seen.syntax = codec.SyntaxOf(path, content)
		seen.declared = codec.Declared(seen.syntax, content)
	}
	return seen
}

// known returns what an earlier look at this version found, or nil.
func (f *Forms) known(path string, v Version) *examined {
	seen, ok := f.examined.Get(v.ID)
	if r, measured := f.records.Peek(v.ID); measured && r.Version == v {
		seen, ok = r.seen, true
	}
	if !ok || seen.version != v || seen.recent || seen.extension != extensionOf(path) {
		return nil
	}
	return seen
}

// readEnds fills ends with the parts of a file in which it can declare its encoding.
func readEnds(src io.ReaderAt, size int64, ends []byte) error {
	if int64(len(ends)) == size {
		return readFull(src, ends, 0)
	}
	return errors.Join(readFull(src, ends[:codec.HeadSize], 0), readFull(src, ends[codec.HeadSize:], size-codec.TailSize))
}

// examine reads a file for its evidence alone.
func (f *Forms) examine(path string, v Version, src io.ReaderAt) (*examined, error) {
	if seen := f.known(path, v); seen != nil {
		return seen, nil
	}
	recent := v.Size <= SmallFile && v.Recent()
	evidence, err := detect.ExamineAt(src, v.Size)
	if err != nil {
		return nil, err
	}
	ends := borrow(min(v.Size, codec.HeadSize+codec.TailSize))
	defer giveBack(ends)
	if evidence.MayBeText() {
		if err := readEnds(src, v.Size, *ends); err != nil {
			return nil, err
		}
	}
	seen := newExamined(path, v, evidence, *ends)
	seen.recent = recent
	f.examined.Add(v.ID, seen)
	return seen, nil
}
