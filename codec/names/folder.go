package names

import (
	"maps"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
)

// Folder maps the names of one folder both ways. It holds only the names that differ, is
// immutable, and is safe for concurrent use. A nil Folder changes no name.
type Folder struct {
	encoding     *codec.Encoding
	views        map[string]string // by stored name
	stored       map[string]string // by view name
	mostlyLegacy bool
}

// NewFolder maps a folder's stored names, whose legacy ones are in enc. The result does
// not depend on their order.
//
// Where names read alike, one that is stored as it shows keeps the plain name; failing
// that, the one in the codes that enc writes. The others get a [Distinct] name.
func NewFolder(stored []string, enc *codec.Encoding) *Folder {
	f := &Folder{encoding: enc, views: map[string]string{}, stored: map[string]string{}}
	hasLegacy := slices.ContainsFunc(stored, Legacy)
	var kept []string
	legacyLead := 0
	for _, name := range stored {
		text := name
		if hasLegacy {
			text = Decode(name, enc)
		}
		if text != name {
			legacyLead++
		} else if !isASCII(name) {
			legacyLead--
		}
		if view := Safe(text); view != name {
			f.claim(view, name)
		} else {
			kept = append(kept, name)
		}
	}
	f.mostlyLegacy = legacyLead > 0 && forNames(enc) && enc != codec.ASCII
	for _, name := range kept {
		delete(f.stored, name)
	}
	f.renameLosers(kept)
	return f
}

// claim records that name wants to show as view, and grants it unless a rival comes first.
func (f *Folder) claim(view, name string) {
	f.views[name] = view
	rival, contested := f.stored[view]
	if !contested || f.precedes(name, rival, view) {
		f.stored[view] = name
	}
}

func (f *Folder) precedes(name, rival, view string) bool {
	if f.encoding != nil {
		if usual, err := f.encoding.Encode([]byte(view)); err == nil && (string(usual) == name || string(usual) == rival) {
			return string(usual) == name
		}
	}
	return name < rival
}

// renameLosers finds a name for each entry whose claim was not granted.
func (f *Folder) renameLosers(kept []string) {
	if len(f.views) == len(f.stored) {
		return
	}
	losers := maps.Clone(f.views)
	for _, name := range f.stored {
		delete(losers, name)
	}
	isKept := make(map[string]bool, len(kept))
	for _, name := range kept {
		isKept[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(losers)) {
		view := Distinct(losers[name], name, func(view string) bool {
			_, granted := f.stored[view]
			return granted || isKept[view]
		})
		f.views[name], f.stored[view] = view, name
	}
}

// View returns the name under which an entry of the folder shows.
func (f *Folder) View(stored string) string {
	if f != nil {
		if view, ok := f.views[stored]; ok {
			return view
		}
	}
	return stored
}

// Stored returns the stored name of the entry that shows as view. It reports false if
// there is none, or if that entry is stored as it shows.
func (f *Folder) Stored(view string) (string, bool) {
	if f == nil {
		return "", false
	}
	stored, ok := f.stored[view]
	return stored, ok
}

// Encoding returns the encoding that the folder was given.
func (f *Folder) Encoding() *codec.Encoding {
	if f == nil {
		return nil
	}
	return f.encoding
}

// MostlyLegacy reports whether most of the folder's non-ASCII names are legacy ones, so
// that a new name should be stored like them.
func (f *Folder) MostlyLegacy() bool { return f != nil && f.mostlyLegacy }
