package word

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A reader holds what is known while a document is read from start to end.
type reader struct {
	*Document
	err error
	// room bounds what a small document could make large by repeating it: links and cells.
	room int64

	urls     map[*opc.Part]map[string]string
	notes    map[markdown.ID]note
	counters counters
	// equals counts the objects of each kind and hash.
	equals map[string]int
	// named has the objects in the order in which they were met. In the second
	// copy of a box, twins has those of the first that are still to come.
	named, twins []*Object
	// pieces and spans are allocated in bulk.
	pieces []Piece
	spans  []markdown.Span
}

// Read reads a package. limit bounds the size of its view. The errors are of type [*refusal.Error].
func Read(pkg *opc.Package, limit int64) (*Document, error) {
	r := reader{
		Document: &Document{Package: pkg, Text: &markdown.Text{Asides: map[markdown.ID]*markdown.Aside{}}, Objects: map[markdown.ID]*Object{}},
		room:     limit, urls: map[*opc.Part]map[string]string{}, equals: map[string]int{},
	}
	top := r.relationships(nil)
	r.Main = top.Find("officeDocument")
	r.Signed = top.Find("origin") != nil
	root := r.root(r.Main)
	if root.Name() != "w:document" {
		return nil, cmp.Or[error](r.err, refusal.Damaged("it has no main part with text"))
	}
	r.Related = r.relationships(r.Main)
	r.Settings = readSettings(r.root(r.Related.Find("settings")))
	r.Styles = readStyles(r.root(r.Related.Find("styles")))
	r.Numbering = readNumbering(r.root(r.Related.Find("numbering")), r.Styles)
	r.Roots = append(r.Roots, root)
	r.indexNotes()
	r.margins("header")
	r.margins("footer")

	var bodies []xmltree.Node
	for body := range root.Children() {
		if body.Name() == "w:body" {
			bodies = append(bodies, body)
		}
	}
	r.Body = r.story(Story{Part: r.Main}, bodies...)
	r.Text.Body = r.Body.Text
	if r.room < 0 {
		return nil, refusal.Oversized("the document's text", limit)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.Document, nil
}

func (r *reader) root(part *opc.Part) xmltree.Node {
	root, err := part.Root()
	r.err = cmp.Or(r.err, err)
	return root
}

func (r *reader) relationships(from *opc.Part) opc.Relationships {
	list, err := r.Package.Relationships(from)
	r.err = cmp.Or(r.err, err)
	return list
}

func (r *reader) warn(format string, args ...any) {
	const most = 100
	if len(r.Warnings) < most {
		r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	}
}

// url returns the target of a part's relationship.
func (r *reader) url(from *opc.Part, id string) string {
	if r.urls[from] == nil {
		r.urls[from] = map[string]string{}
		for _, rel := range r.relationships(from) {
			r.urls[from][rel.ID] = rel.Target
		}
	}
	return r.urls[from][id]
}

// margins reads the headers or the footers that have text, in the order of their names.
func (r *reader) margins(kind string) {
	var parts []*opc.Part
	for _, rel := range r.Related {
		if rel.Kind == kind && rel.Part != nil {
			parts = append(parts, rel.Part)
		}
	}
	slices.SortFunc(parts, func(a, b *opc.Part) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	count := 0
	for _, part := range slices.Compact(parts) {
		root := r.root(part)
		if root.Name() != "w:hdr" && root.Name() != "w:ftr" {
			continue
		}
		if r.Roots = append(r.Roots, root); !hasText(root) {
			continue
		}
		count++
		o := &Object{ID: markdown.ID(fmt.Sprint(kind, " ", count)), Part: part, Node: root, Uses: 1}
		r.Objects[o.ID], r.Text.Margins = o, append(r.Text.Margins, o.ID)
		r.addStory(o, r.story(Story{Part: part, Place: InMargin}, root))
	}
}

func hasText(n xmltree.Node) (found bool) {
	walkShown(n, func(each xmltree.Node) bool {
		found = found || each.Name() == "w:t" && strings.TrimSpace(each.Text()) != ""
		return !found
	})
	return found
}

// walkShown is like Walk, and leaves out deletions, ruby readings and all but the first of alternatives.
func walkShown(n xmltree.Node, visit func(xmltree.Node) bool) {
	n.Walk(func(each xmltree.Node) bool {
		return !IsDeletion(each) && each.Name() != "w:rt" && !isSpare(each) && visit(each)
	})
}

// isSpare reports whether n is an alternative to an earlier one.
func isSpare(n xmltree.Node) bool {
	return (n.Name() == "mc:Fallback" || n.Name() == "mc:Choice") && n != n.Parent().First()
}

// IsDeletion reports whether n is, or marks, what a tracked change has removed.
func IsDeletion(n xmltree.Node) bool { return n.Name() == "w:del" || n.Name() == "w:moveFrom" }

// IsInsertion reports whether n is, or marks, what a tracked change has added.
func IsInsertion(n xmltree.Node) bool { return n.Name() == "w:ins" || n.Name() == "w:moveTo" }

// Protection is what an enforced w:documentProtection still allows.
type Protection uint8

// The kinds of protection.
const (
	Unprotected Protection = iota
	ReadOnly
	TrackedOnly
	FormsOnly
)

// Settings are those of the document's own that bear on a save.
type Settings struct {
	TrackRevisions bool
	Protection     Protection
}

func readSettings(root xmltree.Node) (s Settings) {
	s.TrackRevisions = isOn(root.Child("w:trackRevisions"))
	protection := root.Child("w:documentProtection")
	if enforcement := protection.Attr("w:enforcement"); enforcement == "" || isOff(enforcement) {
		return s
	}
	switch protection.Attr("w:edit") {
	case "", "none":
	case "trackedChanges":
		s.Protection = TrackedOnly
	case "forms":
		s.Protection = FormsOnly
	default:
		s.Protection = ReadOnly
	}
	return s
}

func isOff(value string) bool {
	return value == "0" || value == "false" || value == "off" || value == "none"
}

// isOn reports whether a switch such as w:b is there and not turned off.
func isOn(n xmltree.Node) bool { return n.Exists() && !isOff(n.Attr("w:val")) }

// Value returns the w:val of a child.
func Value(n xmltree.Node, child string) string { return n.Child(child).Attr("w:val") }
