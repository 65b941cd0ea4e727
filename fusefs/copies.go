//go:build linux

package fusefs

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// A copy gets its original's stored bytes. Programs copy in many ways, often from
// the page cache, so a copy is known by its result: a new file whose text is the
// view of a file that was open while it was written. With archivers the original
// may be closed by then, and it is enough that the same program read it.

const (
	recentCount = 1024
	recentAge   = 5 * time.Second
)

// original is a file that was opened for reading.
type original struct {
	file   *file
	path   string
	record *records.Record
	// archiver is the program that read it, if that is one.
	archiver string
	// closedBy is the request that closed it, at closed; 0 while it is open.
	closedBy request
	closed   time.Time
}

// request is the number of a kernel request. They are handled in any order, but numbered as they were made.
type request uint64

func isArchiver(program string) bool {
	return slices.Contains([]string{"tar", "bsdtar", "rsync", "cpio", "pax", "busybox"}, program)
}

// form is what is remembered for a copy, so that it reads like its original in any folder.
func (o *original) form() codec.Form {
	if o.record.Binary() {
		return codec.Form{}
	}
	return o.record.Form
}

// recentReads holds the files that are open for reading, and those closed last.
type recentReads struct {
	mu     sync.Mutex
	open   map[*original]struct{}
	closed [recentCount]*original
	sizes  [recentCount]int64
	next   int
}

func (m *mount) startReading(h *handle) {
	f := h.node.file
	if m.options.ReadOnly || h.opener.raw || f.record == nil || f.record.Binary() || f.staged() {
		return
	}
	if t, ok := m.temps.Peek(f.info.ID); ok && t.spurned {
		return
	}
	path, _ := m.pathOf(f)
	h.reading = &original{file: f, path: path, record: f.record}
	if isArchiver(h.opener.name) {
		h.reading.archiver = h.opener.name
	}
	m.recent.mu.Lock()
	defer m.recent.mu.Unlock()
	if m.recent.open == nil {
		m.recent.open = map[*original]struct{}{}
	}
	m.recent.open[h.reading] = struct{}{}
}

func (m *mount) stopReading(h *handle, by request) {
	o, r := h.reading, &m.recent
	if o == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, o)
	o.closedBy, o.closed = by, time.Now()
	r.closed[r.next], r.sizes[r.next] = o, o.record.Size
	r.next = (r.next + 1) % recentCount
}

// candidates returns the likeliest originals first: those of a like name, then the latest.
func (r *recentReads) candidates(name string, creator *caller, fits func(size int64) bool) []*original {
	r.mu.Lock()
	defer r.mu.Unlock()
	var alike, others []*original
	consider := func(o *original) {
		concurrent, archived := o.closedBy == 0 || o.closedBy > creator.request, o.archiver != "" && o.archiver == creator.name && time.Since(o.closed) < recentAge
		switch {
		case strings.Contains(name, path.Base(o.path)) && (concurrent || archived):
			alike = append(alike, o)
		case concurrent, archived:
			others = append(others, o)
		}
	}
	for o := range r.open {
		if fits(o.record.Size) {
			consider(o)
		}
	}
	for i := range recentCount {
		if at := (r.next + recentCount - 1 - i) % recentCount; fits(r.sizes[at]) && r.closed[at] != nil {
			consider(r.closed[at])
		}
	}
	const most = 8
	all := slices.Concat(alike, others)
	return all[:min(len(all), most)]
}

// findOriginal returns the file whose view is text, or begins with it if partly is set.
func (m *mount) findOriginal(f *file, name string, creator *caller, text io.ReaderAt, size int64, partly bool) *original {
	fits := func(has int64) bool { return has == size || partly && has > size }
	for _, o := range m.recent.candidates(path.Base(name), creator, fits) {
		// An empty original has nothing to pass on, but keeps its copy from being taken for that of a lone BOM.
		if o.record.Version.Size == 0 {
			return nil
		}
		if o.file != f && m.shows(o, text, size) {
			return o
		}
	}
	return nil
}

// shows reports whether o is unchanged, and its view begins with the first size bytes of text.
func (m *mount) shows(o *original, text io.ReaderAt, size int64) bool {
	data, err := m.src.Open(o.path)
	if err != nil {
		return false
	}
	defer data.Close()
	if info, err := data.Stat(); err != nil || !info.SameData(o.record.Version) {
		return false
	}
	step := min(size, maxWrite)
	view, written := make([]byte, step), make([]byte, step)
	for off := int64(0); off < size; off += step {
		want := min(step, size-off)
		n, _ := o.record.ReadAt(data, view[:want], off)
		if got, _ := text.ReadAt(written[:want], off); int64(n) != want || !bytes.Equal(view[:n], written[:got]) {
			return false
		}
	}
	return true
}

func (m *mount) storedBytes(o *original) ([]byte, bool) {
	data, err := m.src.Open(o.path)
	if err != nil {
		return nil, false
	}
	defer data.Close()
	stored, err := records.ReadAll(data, o.record.Version.Size)
	info, _ := data.Stat()
	return stored, err == nil && info.SameData(o.record.Version)
}
