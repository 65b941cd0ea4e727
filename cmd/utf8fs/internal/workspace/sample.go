package workspace

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// Encodings returns the names of those other than UTF-8 that a sample of the tree's files has, the commonest first.
// covered says that a mount shows the tree at its path, and has to be asked.
func (t *Tree) Encodings(covered bool) []string {
	// Enough to meet every encoding that is common, in a moment however large the tree is.
	const mostFiles, mostFolders, inFolder, largest = 300, 300, 20, 256 << 10
	counts, asked := map[string]int{}, 0
	for dirs, i := []string{"."}, 0; i < min(len(dirs), mostFolders) && asked < mostFiles; i++ {
		entries, _ := t.ListNearby(dirs[i]) // what cannot be read says nothing
		step := 1 + len(entries)/inFolder
		for n, entry := range entries {
			name := path.Join(dirs[i], entry.Name)
			switch {
			case strings.HasPrefix(entry.Name, "."), records.RepositoryName(entry.Name):
			case entry.Type == unix.S_IFDIR && !records.Dependency(entry.Name):
				dirs = append(dirs, name)
			case entry.Type == unix.S_IFREG && n%step == 0:
				if info, err := t.Stat(name); err == nil && info.Size <= largest {
					counts[t.encodingOf(name, covered)]++
					asked++
				}
			}
		}
	}
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	}), func(name string) bool {
		enc, err := codec.Lookup(name)
		return err != nil || enc == codec.ASCII || enc == codec.UTF8
	})
}

func (t *Tree) encodingOf(name string, covered bool) string {
	if covered {
		if enc := mounts.EncodingOf(path.Join(t.Path, name)); enc != nil {
			return enc.Name()
		}
		return ""
	}
	r, err := t.Describe(name)
	if err != nil {
		return ""
	}
	return r.EncodingName()
}
