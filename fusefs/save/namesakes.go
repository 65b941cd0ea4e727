package save

import (
	"cmp"
	"path"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// maxListed bounds the walk that finds namesakes, nearest the root first. A
// file beyond it is found once the mount has looked at it.
const maxListed = 1 << 20

// namesakes finds the converted files with a base name. The tree is walked when the first new file asks.
type namesakes struct {
	// These are set once, under both of the origins' locks. files takes eight bytes for each.
	dirs  []string
	files []listedFile
	since records.Stamp

	// shelves has the names that have been asked for. It is written under both locks.
	shelves map[string]shelf
	// later holds, by base name, the paths that have come or changed since. It is under mu.
	later map[string][]string
}

type listedFile struct{ name, dir uint32 }

func nameHash(name string) uint32 { return uint32(xxh3.HashString(name)) }

func (n *namesakes) listed(name string) (paths []string) {
	hash := nameHash(name)
	i, _ := slices.BinarySearchFunc(n.files, hash, func(f listedFile, hash uint32) int { return cmp.Compare(f.name, hash) })
	for ; i < len(n.files) && n.files[i].name == hash; i++ {
		paths = append(paths, path.Join(n.dirs[n.files[i].dir], name))
	}
	return paths
}

func (o *Origins) walk() {
	n := &o.namesakes
	o.mu.Lock()
	n.later = map[string][]string{}
	o.mu.Unlock()
	since, dirs := o.since(), []string{"."}
	var files []listedFile
	for i := 0; i < len(dirs) && len(files)+len(dirs) < maxListed; i++ {
		entries, _ := o.src.ListNearby(dirs[i]) // what cannot be listed has no originals
		for _, e := range entries {
			if e.Type == unix.S_IFREG {
				files = append(files, listedFile{nameHash(e.Name), uint32(i)})
			} else if e.Type == unix.S_IFDIR && !records.RepositoryName(e.Name) && !isInstalled(e.Name) {
				dirs = append(dirs, path.Join(dirs[i], e.Name))
			}
		}
	}
	slices.SortFunc(files, func(a, b listedFile) int { return cmp.Compare(a.name, b.name) })
	o.mu.Lock()
	defer o.mu.Unlock()
	n.dirs, n.files, n.since, n.shelves = dirs, files, since, map[string]shelf{}
}

// Saw notes that the file at a path has been found to be converted.
func (o *Origins) Saw(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, base := &o.namesakes, path.Base(name)
	if n.later == nil || isInstalled(name) || n.shelves[base] == nil && n.isListed(name) {
		return
	}
	if later := n.later[base]; len(later) == 0 || later[len(later)-1] != name {
		n.later[base] = append(later, name)
	}
}

// isListed may say no for a name that very many files have.
func (n *namesakes) isListed(name string) bool {
	const most = 16
	hash, dir := nameHash(path.Base(name)), path.Dir(name)
	i, _ := slices.BinarySearchFunc(n.files, hash, func(f listedFile, hash uint32) int { return cmp.Compare(f.name, hash) })
	return slices.ContainsFunc(n.files[i:min(i+most, len(n.files))], func(f listedFile) bool { return f.name == hash && n.dirs[f.dir] == dir })
}

// namesakesOf returns the converted files with the base name of a path, under finding.
func (o *Origins) namesakesOf(name string) shelf {
	if isInstalled(name) {
		return nil
	}
	n, base := &o.namesakes, path.Base(name)
	if n.dirs == nil {
		o.walk()
	}
	o.mu.Lock()
	s, paths := n.shelves[base], n.later[base]
	delete(n.later, base)
	if s == nil {
		if paths = append(paths, n.listed(base)...); len(paths) == 0 {
			o.mu.Unlock()
			return nil
		}
		s = shelf{}
		n.shelves[base] = s
	}
	o.mu.Unlock()
	slices.Sort(paths)
	for _, other := range slices.Compact(paths) {
		if !o.exists(other) {
			_, other = o.follow(o.real(other), n.since) // its folder may have been moved
		}
		if other == name || path.Base(other) != base {
			continue
		}
		if r, err := o.src.Describe(other); err == nil && r.Converted() {
			s.add(&Read{record: r, since: o.since(), written: o.Making(other, r) == records.Written})
		}
	}
	return s
}
