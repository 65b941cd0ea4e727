package fusefs

import (
	"math"
	"strconv"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/view"
)

func TestEveryEntryHasAnOffsetOfItsOwn(t *testing.T) {
	entries := make([]view.Entry, 200_000) // enough for hashes to collide
	for i := range entries {
		entries[i].Stored = strconv.Itoa(i * i)
	}
	l, off := newListing(view.Listing{Entries: entries}, true), uint64(0)
	for i, e := range l {
		if rest := l.after(off); len(rest) != len(l)-i || e.Off > math.MaxInt32 {
			t.Fatalf("entry %d has the offset %d, and %d entries come after %d", i, e.Off, len(rest), off)
		}
		off = e.Off
	}
	if len(l) != dotEntries+len(entries) || len(l.after(off)) != 0 {
		t.Errorf("%d entries, and %d after the last", len(l), len(l.after(off)))
	}
}
