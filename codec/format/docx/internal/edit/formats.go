package edit

import (
	"cmp"
	"slices"
	"unicode"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A runFormat is run properties that differ from those of the atom's run.
type runFormat struct {
	list properties
	// before is the w:rPr that a tracked change of format starts from, or "".
	before XML
}

// A formatChange is all that decides an atom's run properties.
type formatChange struct {
	run                         xmltree.Node
	paragraph                   *word.Paragraph
	block                       int
	from, to                    markdown.Format
	wasLink, isLink             bool
	isNew, isObject, unprompted bool
}

// reformat gives the atoms the run properties that show as their text is written.
func (r *region) reformat() {
	known := map[formatChange]*runFormat{}
	for b, atoms := range r.lines() {
		live := slices.DeleteFunc(slices.Clone(atoms), func(a *atom) bool { return !a.isLive() || a.isMark })
		for i, format := range storedFormats(live, b.Kind == markdown.Code) {
			a := live[i]
			c := formatChange{run: a.run, to: format, isLink: a.link != "", isNew: a.state == inserted, isObject: !a.isText()}
			if source := cmp.Or(a.like, a); source.piece != nil {
				c.from, c.wasLink = source.piece.Format, source.piece.Link() != ""
			} else {
				c.paragraph, c.block = a.paragraph, a.block
			}
			c.unprompted = a.filled || c.isNew
			if !c.isNew && (c.isObject || a.isFrozen() || c.from == c.to && c.wasLink == c.isLink && !c.unprompted) {
				continue
			}
			if _, ok := known[c]; !ok {
				known[c] = r.changeFormat(c)
			}
			a.format = known[c]
		}
	}
}

// storedFormats returns the formats to store. A character keeps those that do not
// show, as a space at the edge of bold text does, unless they would show now.
func storedFormats(atoms []*atom, inFence bool) []markdown.Format {
	formats := make([]markdown.Format, len(atoms))
	from, shared := 0, markdown.Format(0) // of the present stretch of spaces, as in markdown.Normalize
	endStretch := func(end int, next markdown.Format) {
		for i := from; i < end && !inFence; i++ {
			formats[i] = atoms[i].wanted | formats[i]&^(shared&next|markdown.Underline)
		}
	}
	for i, a := range atoms {
		formats[i] = a.wanted
		source := a
		if inFence && a.like != nil {
			source = a.like
		}
		if source.piece != nil && (inFence || unicode.IsSpace(a.char)) {
			formats[i] |= source.piece.Format &^ source.shown
		}
		if unicode.IsSpace(a.char) {
			shared &= formats[i]
		} else if a.isText() {
			endStretch(i, formats[i])
			from, shared = i+1, formats[i]
		}
	}
	endStretch(len(atoms), 0)
	return formats
}

// changeFormat returns nil if the run's own properties will do.
func (r *region) changeFormat(c formatChange) *runFormat {
	own := propertiesOf(c.run.Child("w:rPr"))
	list := own
	switch {
	case c.run.Exists():
	case c.paragraph != nil:
		list = r.baseRun(c.paragraph)
	default:
		list = r.baseRun(r.model(c.block))
	}
	if c.isNew {
		list = list.without(markRevisions...)
	}
	style := r.doc.Styles.Get(list.get("w:rStyle").value)
	isLinkStyle := style.Key == "hyperlink" || style.Key == "followedhyperlink" || style.Key == "internetlink"
	if c.unprompted && style.Key == "placeholdertext" || c.wasLink && !c.isLink && isLinkStyle {
		list = list.without("w:rStyle")
	}
	if !c.isObject {
		list = r.withFormat(list, c.to, c.isLink, c.isLink && !c.wasLink)
	}
	if c.run.Exists() && list.xml() == own.xml() {
		return nil
	}
	format := &runFormat{list: list}
	if earlier := list.get("w:rPrChange").node; r.Track && !c.isNew && !earlier.Exists() {
		format.before = r.part.xml("<w:rPr>%s</w:rPr>", own.xml())
	} else if r.Track && !c.isNew && earlier.Attr("w:author") != r.Author {
		r.refuseTracked("a change to a format that someone else has changed")
	}
	return format
}

// A switchRow says which properties give a format, and the values that turn it on and off.
type switchRow struct {
	format  markdown.Format
	names   []string
	on, off string
}

var switches = [...]switchRow{
	{markdown.Bold, []string{"w:b", "w:bCs"}, "", "0"},
	{markdown.Italic, []string{"w:i", "w:iCs"}, "", "0"},
	{markdown.Strike, []string{"w:strike"}, "", "0"},
	{markdown.Underline, []string{"w:u"}, "single", "none"},
	{markdown.Raised, []string{"w:vertAlign"}, "superscript", "baseline"},
	{markdown.Lowered, []string{"w:vertAlign"}, "subscript", "baseline"},
}

// withFormat changes as few properties as make list show a format.
func (r *region) withFormat(list properties, format markdown.Format, inLink, isNewLink bool) properties {
	styles := r.doc.Styles
	wantsCode := format&markdown.Monospace != 0
	if isCode := styles.RunFormat(list.get("w:rStyle").value, inLink)&markdown.Monospace != 0; isCode != wantsCode {
		if list = list.without("w:rStyle"); wantsCode {
			list = list.with(runOrder, r.part.property("w:rStyle", r.style(codeStyle)))
		}
	}
	if isNewLink && list.get("w:rStyle").xml == "" {
		list = list.with(runOrder, r.part.property("w:rStyle", r.style(linkStyle)))
	}
	differs := func(flag markdown.Format) bool {
		shown := styles.RunFormat(list.get("w:rStyle").value, inLink)
		for _, p := range list {
			shown = word.ApplyProperty(shown, p.name, p.value)
		}
		return (shown^format)&flag != 0
	}
	for _, row := range switches {
		if !differs(row.format) {
			continue
		}
		if list = list.without(row.names...); row.format == markdown.Strike {
			list = list.without("w:dstrike")
		}
		if !differs(row.format) {
			continue
		}
		value := row.off // against a character style
		if format&row.format != 0 {
			value = row.on
		}
		for _, name := range row.names {
			list = list.with(runOrder, r.part.property(name, value))
		}
	}
	return list
}
