package save

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/utf8fs/utf8fs/codec"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// Programs copy in many ways, often from the page cache, so a copy is known by
// its result: a new file whose text is the view of an original. That is a file
// which the same job has read, or one with the same base name, present or removed.

// Job is a process group.
type Job uint32

func (j Job) runs() bool { return j <= 1 || !errors.Is(unix.Kill(-int(j), 0), unix.ESRCH) }

// Creator is the job that made a file, and when.
type Creator struct {
	Job   Job
	file  records.ID
	order uint64
}

func (o *Origins) newCreator(job Job, file records.ID) *Creator {
	o.mu.Lock()
	defer o.mu.Unlock()
	return &Creator{job, file, o.order}
}

// Read is one version of a file that may be an original.
type Read struct {
	record *records.Record
	// since is a time at which it was at the record's path.
	since records.Stamp
	// order says when it was last opened or closed. These two are under the origins' mu.
	order uint64
	open  int32
	// written says that it was made through the view, and not as a copy.
	written bool
}

// shelf finds reads by their views. Each is hashed when the first text of its size is looked for.
type shelf map[int64]*sameSize

type sameSize struct {
	unhashed []*Read
	byHash   map[uint64][]*Read
}

func (s shelf) add(r *Read) {
	if s[r.record.Size] == nil {
		s[r.record.Size] = &sameSize{}
	}
	s[r.record.Size].unhashed = append(s[r.record.Size].unhashed, r)
}

// jobReads are the files that one job has opened through the view.
type jobReads struct {
	// all and unshelved are under the origins' mu, and shelf is under finding.
	all       map[*records.Record]*Read
	unshelved []*Read
	shelf     shelf
}

// Opened notes that a job is reading a text file. The caller passes the result to [Origins.Closed].
func (o *Origins) Opened(job Job, r *records.Record, written bool) *Read {
	since := o.since()
	o.mu.Lock()
	defer o.mu.Unlock()
	reads := o.jobs[job]
	if reads == nil {
		for other := range o.jobs {
			if !other.runs() {
				delete(o.jobs, other)
			}
		}
		reads = &jobReads{all: map[*records.Record]*Read{}, shelf: shelf{}}
		o.jobs[job] = reads
	}
	read := reads.all[r]
	if read == nil {
		read = &Read{record: r, since: since, written: written}
		reads.all[r], reads.unshelved = read, append(reads.unshelved, read)
	}
	o.order++
	read.order, read.open = o.order, read.open+1
	return read
}

// Closed ends what [Origins.Opened] began.
func (o *Origins) Closed(read *Read) {
	o.mu.Lock()
	defer o.mu.Unlock()
	read.open--
}

// original is a file whose view may be a new file's text.
type original struct {
	path               string
	converted, written bool
	// Either read is set, or removal.
	read    *Read
	removal *records.Trace

	byJob, open bool
	// likeness counts the names at the end of its path that the new file's has too.
	likeness int
	order    uint64
}

func likeness(a, b string) (n int) {
	// rsync writes x.c as .x.c.AbCdEf.
	for ; a != "." && b != "." && strings.Contains(path.Base(a), path.Base(b)); n++ {
		a, b = path.Dir(a), path.Dir(b)
	}
	return n
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (c *original) compare(other *original) int {
	return cmp.Or(rank(c.byJob)-rank(other.byJob), c.likeness-other.likeness, rank(c.open)-rank(other.open), cmp.Compare(c.order, other.order))
}

// outranks reports whether a new file is rather the copy of c than a save of the file that was at its path.
func (c *original) outranks(e *Earlier) bool {
	switch {
	case !c.converted || c.written:
		return c.open && e.Making != "" // the path has had only files that came and went
	case e.MovedAside:
		return c.open || c.likeness > 0 // an edit may give a file the text of its twin in another form
	}
	return true
}

// readByJob returns nil for a read that a new file at name cannot be taken to copy.
func (o *Origins) readByJob(name string, c *Creator, read *Read) *original {
	o.mu.Lock()
	order, open := read.order, read.open > 0 || read.order > c.order
	o.mu.Unlock()
	r := read.record
	found := &original{
		path: r.Path(), converted: r.Converted(), written: read.written, read: read,
		byJob: true, open: open, likeness: likeness(name, r.Path()), order: order,
	}
	// Equal plain text is common, and so is none at all. It takes more to make that a copy.
	if r.Version.ID == c.file || !open && (r.Size == 0 || !found.converted) && (found.likeness == 0 || read.written) {
		return nil
	}
	return found
}

// shelved returns a job's reads, under finding.
func (o *Origins) shelved(job Job) shelf {
	o.mu.Lock()
	defer o.mu.Unlock()
	reads := o.jobs[job]
	if reads == nil {
		return nil
	}
	for _, read := range reads.unshelved {
		reads.shelf.add(read)
	}
	reads.unshelved = nil
	return reads.shelf
}

// withView returns the reads on a shelf whose view has this size and hash.
func (o *Origins) withView(s shelf, size int64, hash func() uint64) []*Read {
	class := s[size]
	if class == nil {
		return nil
	}
	if class.byHash == nil {
		class.byHash = map[uint64][]*Read{}
	}
	for _, read := range class.unhashed {
		o.withBytes(read, func(stored io.ReaderAt) {
			if sum, _, err := hashView(read.record, stored); err == nil {
				class.byHash[sum] = append(class.byHash[sum], read)
			}
		})
	}
	class.unhashed = nil
	return class.byHash[hash()]
}

// withBytes calls use with the bytes of a read, if they are still to be had: at its path, where it has been moved, or in the history.
func (o *Origins) withBytes(read *Read, use func(io.ReaderAt)) {
	r := read.record
	at := func(name string) bool {
		file, err := o.src.Open(name)
		if err != nil {
			return false
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil || !info.SameData(r.Version) {
			return false
		}
		use(file)
		return true
	}
	if at(r.Path()) {
		return
	}
	switch removal, present := o.follow(o.real(r.Path()), read.since); {
	case present != "":
		at(present)
	case removal.History != "" && removal.Size == r.Size && fits(r.Size) == nil:
		if u, err := o.src.State.History(removal.History); err == nil && int64(len(u.Old)) == r.Version.Size {
			use(bytes.NewReader(u.Old))
		}
	}
}

// removedAs returns the removed files with the base name of name whose view begins with head.
func (o *Origins) removedAs(name string, head []byte) (found []*original) {
	if len(head) == 0 || isInstalled(name) {
		return nil
	}
	for _, t := range o.src.State.Traces(records.TextKey(path.Base(name), head)) {
		if was, inside := o.src.Relative(t.Path); inside && path.Base(was) == path.Base(name) {
			r := o.src.Forms.Earlier(was, t.Form, nil)
			if r != nil && (!r.Converted() || o.src.State.HasHistory(t.History)) {
				found = append(found, &original{
					path: was, converted: r.Converted(), written: t.Making == records.Written, removal: &t,
					likeness: likeness(name, was), order: uint64(t.Stamp),
				})
			}
		}
	}
	return found
}

// find returns the original of a new file's text, or nil. earlier is the file that was at its path, or nil.
func (o *Origins) find(name string, c *Creator, earlier *Earlier, text io.ReaderAt, size int64) *original {
	hash := sync.OnceValue(func() uint64 {
		sum, _, _ := hashText(text, size) // 0 matches nothing
		return sum
	})
	if earlier != nil && earlier.viewSize == size && (earlier.viewHash == 0 || earlier.viewHash == hash()) {
		return nil // it has come back
	}
	o.finding.Lock()
	defer o.finding.Unlock()
	var found []*original
	for _, read := range o.withView(o.shelved(c.Job), size, hash) {
		if candidate := o.readByJob(name, c, read); candidate != nil {
			found = append(found, candidate)
		}
	}
	if best := o.best(found, earlier); best != nil || size == 0 {
		return best
	}
	head, _ := records.ReadAll(text, min(size, records.TextKeySize)) // what cannot be read matches nothing
	found = slices.DeleteFunc(o.removedAs(name, head), func(c *original) bool { return c.removal.Size != size || c.removal.Hash != hash() })
	for _, read := range o.withView(o.namesakesOf(name), size, hash) {
		found = append(found, &original{path: read.record.Path(), converted: true, written: read.written, read: read, likeness: likeness(name, read.record.Path())})
	}
	return o.best(found, earlier)
}

// best returns the likeliest original whose bytes are still to be had, or nil.
func (o *Origins) best(found []*original, earlier *Earlier) *original {
	found = slices.DeleteFunc(found, func(c *original) bool { return earlier != nil && !c.outranks(earlier) })
	for len(found) > 0 {
		best := slices.MaxFunc(found, (*original).compare)
		if o.hasBytes(best) {
			return best
		}
		found = slices.DeleteFunc(found, func(c *original) bool { return c == best })
	}
	return nil
}

// hasBytes reports whether a copy can be made. A file may have changed since it was read.
func (o *Origins) hasBytes(c *original) (has bool) {
	if !c.converted || c.read == nil {
		return true
	}
	o.withBytes(c.read, func(io.ReaderAt) { has = true })
	return has
}

// copyOf returns the stored bytes of an original, once it has found that they show as the text.
func (o *Origins) copyOf(c *original, text []byte) (e Encoded, ok bool) {
	if !c.converted {
		e = asWritten(text, records.AsWritten)
		if e.Copy = true; isASCII(text) && !hasCR(text) {
			e.Form = codec.Form{Encoding: codec.ASCII, EOL: codec.LF}
		}
		return e, true
	}
	var r *records.Record
	if c.read != nil {
		r = c.read.record
		o.withBytes(c.read, func(stored io.ReaderAt) { e.Stored, _ = records.ReadAll(stored, r.Version.Size) })
	} else if u, err := o.src.State.History(c.removal.History); err == nil {
		e.Stored, r = u.Old, o.src.Forms.Earlier(c.path, c.removal.Form, u.Old)
	}
	if r == nil || e.Stored == nil || !bytes.Equal(r.Form.Decode(e.Stored), text) {
		return e, false
	}
	// The form is remembered, so that the copy reads like its original in any folder.
	e.Form, e.Copy = r.Form, true
	return e, true
}

// mayBeCopy reports whether a new file's text so far is the start of an original's view.
func (o *Origins) mayBeCopy(name string, c *Creator, text []byte) bool {
	size := int64(len(text))
	if slices.ContainsFunc(o.removedAs(name, text), func(c *original) bool { return c.removal.Size > size }) {
		return true
	}
	o.finding.Lock()
	defer o.finding.Unlock()
	begins := func(read *Read) (same bool) {
		o.withBytes(read, func(stored io.ReaderAt) {
			view := make([]byte, min(size, MaxWrite))
			n, _ := read.record.ReadAt(stored, view, 0)
			same = n == len(view) && bytes.HasPrefix(text, view)
		})
		return same
	}
	var likely []*original
	for read := range o.shelved(c.Job).longerThan(size) {
		if candidate := o.readByJob(name, c, read); candidate != nil {
			likely = append(likely, candidate)
		}
	}
	const most = 16
	slices.SortFunc(likely, func(a, b *original) int { return b.compare(a) })
	return slices.ContainsFunc(likely[:min(len(likely), most)], func(c *original) bool { return begins(c.read) }) ||
		slices.ContainsFunc(slices.Collect(o.namesakesOf(name).longerThan(size)), begins)
}

func (s shelf) longerThan(size int64) iter.Seq[*Read] {
	return func(yield func(*Read) bool) {
		for has, class := range s {
			if has <= size {
				continue
			}
			for _, reads := range append(slices.Collect(maps.Values(class.byHash)), class.unhashed) {
				for _, read := range reads {
					if !yield(read) {
						return
					}
				}
			}
		}
	}
}
