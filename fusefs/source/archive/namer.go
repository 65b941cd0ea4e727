package archive

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
)

// A namer turns stored paths into UTF-8.
type namer struct {
	hints       detect.Hints
	encoding    *codec.Encoding // nil if all names are UTF-8
	backslashes bool
}

func newNamer(kind *Kind, entries []*Entry, h detect.Hints) namer {
	if kind.Typical != "" {
		h.Neighbours = func() []detect.Neighbour {
			const votes = 20 // as if in a folder of such files
			return slices.Repeat([]detect.Neighbour{{Evidence: detect.Examine([]byte(kind.Typical))}}, votes)
		}
	}
	m := namer{hints: h, backslashes: kind.Backslashes}
	var legacy []string
	for _, e := range entries {
		if names.Legacy(e.Name) {
			legacy = append(legacy, strings.Split(e.Name, "/")...)
		}
	}
	if legacy != nil || h.Flag != nil {
		m.encoding = names.Detect(legacy, h)
	}
	return m
}

// name returns an entry's path, with "/" between its elements. Only after decoding is a
// backslash known to be one, and not the second byte of 表.
func (m namer) name(e *Entry) string { return m.slashed(m.decode(e.Name, e.Unicode)) }

func (m namer) slashed(name string) string {
	if m.backslashes {
		return strings.ReplaceAll(name, `\`, "/")
	}
	return name
}

// decode takes each element by itself, so that a folder reads the same in every path.
func (m namer) decode(stored string, unicode bool) string {
	enc := m.encoding
	if (enc == nil || unicode) && !names.Legacy(stored) {
		return stored
	}
	if enc == nil {
		enc = names.Detect([]string{stored}, m.hints) // a link's target may be the only legacy name
	}
	elements := strings.Split(stored, "/")
	for i, element := range elements {
		elements[i] = names.Decode(element, enc)
	}
	return strings.Join(elements, "/")
}
