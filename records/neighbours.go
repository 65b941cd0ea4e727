package records

import (
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// The search for neighbours is bounded, and is a function of the tree alone.
const (
	wantedNeighbours = 24
	filesPerFolder   = 128
	filesPerSearch   = 512
	foldersPerSearch = 64
	maxNeighbourSize = 2 << 20
)

// listing is a folder's regular files and sub-folders, sorted by name.
type listing struct {
	version        Version // zero if the folder may hold other names at the version that it had
	files, folders []string
	byLanguage     map[string][]string
	root           bool // it has a .git entry
}

// folderLanguage selects a folder's files in one language, or in anyLanguage.
type folderLanguage struct {
	dir, language string
}

const anyLanguage = "*"

// neighbour is a text file that was examined as evidence for the files around it.
type neighbour struct {
	path     string
	evidence detect.Evidence
	known    *codec.Encoding
}

// sample is what a bounded look at one folder found.
type sample struct {
	neighbours []neighbour // with text other than ASCII
	endings    endingVotes
	examined   int
}

// endingVotes counts files by their line ending.
type endingVotes struct{ crlf, all int }

func (f *Forms) list(dir string) *listing {
	return f.listings.get(dir, f.changedAt(dir), func(old *listing) *listing {
		l := &listing{byLanguage: map[string][]string{}}
		if info, err := fs.Stat(f.fsys, dir); err == nil {
			if l.version = versionOf(dir, info); old != nil && old.version == l.version {
				return old
			}
		}
		recent := l.version.Recent()
		entries, err := fs.ReadDir(f.fsys, dir) // an unreadable folder has no neighbours
		if recent || err != nil {
			l.version = Version{}
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name == gitName:
				l.root = true
			case entry.Type().IsRegular() && name[0] != '.':
				l.files = append(l.files, name)
				l.byLanguage[typeOf(name).language] = append(l.byLanguage[typeOf(name).language], name)
			case entry.IsDir() && !Foreign(name):
				l.folders = append(l.folders, name)
			}
		}
		return l
	})
}

// relistIfMissing marks a small folder as changed if its cached listing lacks the file at name.
func (f *Forms) relistIfMissing(name string) {
	const small = 1000
	l := f.list(path.Dir(name))
	if _, listed := slices.BinarySearch(l.files, path.Base(name)); !listed && len(l.files) < small {
		f.ChangedHere(path.Dir(name))
	}
}

// spread visits every index below n once, in an order that soon covers the whole range.
func spread(n int, visit func(int) bool) {
	step := max(1, n/wantedNeighbours)
	for start := range step {
		for i := start; i < n; i += step {
			if !visit(i) {
				return
			}
		}
	}
}

func (f *Forms) sample(k folderLanguage, l *listing) *sample {
	names := l.files
	if k.language != anyLanguage {
		names = l.byLanguage[k.language]
	}
	if len(names) == 0 {
		return &sample{}
	}
	return f.samples.get(k, f.changedAt(k.dir), func(*sample) *sample {
		s := &sample{}
		spread(len(names), func(i int) bool {
			s.examined++
			f.addNeighbour(s, path.Join(k.dir, names[i]))
			// One more than wanted, as the file that asks may be among them.
			return len(s.neighbours) <= wantedNeighbours && s.examined < filesPerFolder
		})
		return s
	})
}

func (f *Forms) addNeighbour(s *sample, name string) {
	file, err := f.fsys.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	src, ok := file.(io.ReaderAt)
	if err != nil || !ok || !info.Mode().IsRegular() || info.Size() > maxNeighbourSize {
		return
	}
	v := versionOf(name, info)
	seen, err := f.examine(name, v, src)
	if err != nil || !seen.evidence.MayBeText() {
		return
	}
	m, _ := f.recall(name, v.ID) // a broken ledger is reported when a file is read
	if !f.countsAsText(name, seen.evidence, &m) {
		return
	}
	if n := seen.evidence.Endings(); n != (codec.Endings{}) {
		s.endings.all++
		if n.CRLF > n.LF {
			s.endings.crlf++
		}
	}
	if seen.evidence.ASCII() {
		return
	}
	found := neighbour{name, seen.evidence, nil}
	if declared := seen.declared.Encoding; declared != nil && !seen.evidence.ValidUTF8() && seen.evidence.Fits(declared) {
		found.known = declared
	}
	if m.pin != nil && !seen.evidence.Contradicts(m.pin) {
		found.known = m.pin
	} else if form, ok := m.savedForm(src, v.Size); ok && form.Encoding != codec.ASCII && !form.Plain() {
		found.known = form.Encoding
	}
	s.neighbours = append(s.neighbours, found)
}

// countsAsText reports whether a file is text without the help of its own neighbours.
func (f *Forms) countsAsText(name string, e detect.Evidence, m *ledgerEntry) bool {
	if m.pin != nil {
		return m.pin != codec.Binary
	}
	rules := f.rulesFor(name, m.folderPin)
	return !rules.binary() && e.IsText(rules.expect)
}

// outward visits the samples of the folders around dir, nearest first, until visit declines.
func (f *Forms) outward(k folderLanguage, visit func(s *sample, distance int) bool) {
	type step struct {
		dir      string
		distance int
	}
	queue, queued, examined := []step{{k.dir, 0}}, map[string]bool{k.dir: true}, 0
	enqueue := func(dir string, distance int) {
		if !queued[dir] {
			queued[dir] = true
			queue = append(queue, step{dir, distance})
		}
	}
	for i := 0; i < len(queue) && i < foldersPerSearch && examined < filesPerSearch; i++ {
		at := queue[i]
		l := f.list(at.dir)
		if l.root && !isAtOrAbove(at.dir, k.dir) {
			continue // another project
		}
		s := f.sample(folderLanguage{at.dir, k.language}, l)
		if examined += s.examined; !visit(s, at.distance) {
			return
		}
		if !l.root {
			enqueue(path.Dir(at.dir), at.distance+1)
		}
		// Half the budget at most, so that a wide folder does not keep the search from going up.
		folders, room := l.folders, foldersPerSearch/2
		spread(len(folders), func(j int) bool {
			enqueue(path.Join(at.dir, folders[j]), at.distance+1)
			room--
			return room > 0
		})
	}
}

func isAtOrAbove(dir, other string) bool { return dir == "." || Within(other, dir) }

// neighbours returns the nearest files with evidence, in the given language or any.
func (f *Forms) neighbours(name, language string) []detect.Neighbour {
	var found []detect.Neighbour
	own := typeOf(name).language
	f.outward(folderLanguage{path.Dir(name), language}, func(s *sample, distance int) bool {
		for _, n := range s.neighbours {
			if n.path != name && len(found) < wantedNeighbours {
				found = append(found, detect.Neighbour{
					Evidence: n.evidence, Distance: distance, SameLanguage: own != "" && typeOf(n.path).language == own, Known: n.known,
				})
			}
		}
		return len(found) < wantedNeighbours
	})
	return found
}

// Usual returns the encoding on which the files around path clearly agree.
func (f *Forms) Usual(path string) (*codec.Encoding, bool) {
	return detect.Agree(f.neighbours(path, anyLanguage), f.options.Exclude)
}

// convention is what the files in one language around one folder have in common.
type convention struct {
	encoding  *codec.Encoding // nil if they do not agree
	bom, crlf bool
}

func (f *Forms) conventionAround(name string) convention {
	k := folderLanguage{path.Dir(name), typeOf(name).language}
	return f.conventions.get(k, f.changedAt(k.dir), func(convention) (c convention) {
		// The nearest ring of folders that has any evidence decides.
		const enough = 3
		near := f.neighbours(path.Join(k.dir, extensionOf(name)), k.language)
		for i := enough; i < len(near); i++ {
			if near[i].Distance > near[i-1].Distance {
				near = near[:i]
			}
		}
		if enc, ok := detect.Agree(near, f.options.Exclude); ok && !enc.ReadOnly() {
			c.encoding = enc
		}
		var votes endingVotes
		f.outward(k, func(s *sample, _ int) bool {
			votes.crlf += s.endings.crlf
			votes.all += s.endings.all
			return votes.all < enough
		})
		c.crlf = votes.all > 0 && votes.crlf*4 >= votes.all*3
		if c.encoding != nil && c.encoding.IsUnicode() {
			c.bom = mostHaveBOM(near, c.encoding)
		}
		return c
	})
}

func mostHaveBOM(near []detect.Neighbour, enc *codec.Encoding) bool {
	with := 0
	for _, n := range near {
		if n.Evidence.Form(enc).BOM {
			with++
		}
	}
	return with*4 >= len(near)*3
}
