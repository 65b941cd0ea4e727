package save

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/records"
)

// TakenFromView reports whether text is the view of a converted file below dir
// that the job has read. With edited, it is enough that it was made from one.
func (o *Origins) TakenFromView(job Job, dir string, text []byte, edited bool) bool {
	if len(text) == 0 || !isUTF8(text) {
		return false
	}
	isOther := func(read *Read) bool {
		return !read.record.Converted() || dir != "." && !strings.HasPrefix(read.record.Path(), dir+"/")
	}
	o.finding.Lock()
	defer o.finding.Unlock()
	reads := o.shelved(job)
	if !edited {
		same := o.withView(reads, int64(len(text)), func() uint64 { return xxh3.Hash(text) })
		return slices.ContainsFunc(same, func(read *Read) bool { return !isOther(read) && read.record.Size != read.record.Version.Size })
	}
	const latest = 64
	all := slices.DeleteFunc(slices.Collect(reads.longerThan(0)), isOther)
	o.mu.Lock()
	slices.SortFunc(all, func(a, b *Read) int { return cmp.Compare(b.order, a.order) })
	o.mu.Unlock()
	return slices.ContainsFunc(all[:min(len(all), latest)], func(read *Read) (found bool) {
		o.withBytes(read, func(file io.ReaderAt) {
			stored, _ := records.ReadAll(file, min(read.record.Version.Size, maxHashed)) // what cannot be read resembles nothing
			found = resembles(text, read.record.Form.Decode(stored), stored)
		})
		return found
	})
}

// resembles reports whether text has lines of a view that are stored as other bytes: one beyond ASCII, the first, or half of all.
func resembles(text, view, stored []byte) bool {
	converted := map[string]bool{}
	for line := range bytes.Lines(view) {
		converted[string(line)] = true
	}
	for line := range bytes.Lines(stored) {
		delete(converted, string(line))
	}
	lines, shared := 0, 0
	for line := range bytes.Lines(text) {
		if lines++; converted[string(line)] {
			if shared++; !isASCII(line) || lines == 1 && bytes.HasPrefix(view, line) {
				return true
			}
		}
	}
	return 2*shared > lines
}
