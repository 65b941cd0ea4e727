package word

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// embedded returns the object that an element is, or nil if it does not show.
func (r *storyReader) embedded(n, run xmltree.Node) *Object {
	if strings.HasPrefix(n.Name(), "m:") {
		return r.name("math", formulaOf(n), n, run, n)
	}
	if boxes := boxesIn(n, false); len(boxes) > 0 {
		return r.box(n, run, boxes)
	}
	shows := false
	walkShown(n, func(each xmltree.Node) bool {
		switch each.Name() {
		case "w:drawing", "w:pict", "w:object", "w:sym", "w:altChunk", "w:contentPart", "w:pgNum", "m:oMath":
			shows = true
		}
		return !shows
	})
	if !shows {
		return nil
	}
	holder, attribute := AltOf(n)
	if !holder.Exists() {
		return r.name("object", "", n, run, n)
	}
	o := r.name("", "", n, run, n)
	if o != nil && !r.IsTwin {
		o.Alt = markdown.Plain(holder.Attr(attribute))
	}
	return o
}

// AltOf returns where a picture has its alt text. holder is absent if n is no picture.
func AltOf(n xmltree.Node) (holder xmltree.Node, attribute string) {
	if n.Name() == "mc:AlternateContent" {
		n = n.First()
	}
	if picture := n.Find("pic:pic"); picture.Parent().Name() == "?:graphicData" {
		return n.Find("wp:docPr"), "descr"
	}
	if shape := n.Find("v:imagedata").Parent(); shape.Parent().Name() == "w:pict" {
		return shape, "alt"
	}
	return xmltree.Node{}, ""
}

func formulaOf(n xmltree.Node) string {
	var formula strings.Builder
	walkShown(n, func(each xmltree.Node) bool {
		if each.Name() == "m:t" || each.Name() == "w:t" {
			formula.WriteString(each.Text())
		}
		return true
	})
	return markdown.Plain(formula.String())
}

// boxesIn returns the outermost elements in n that hold blocks: those of the first alternative, or of the fallback.
func boxesIn(n xmltree.Node, fallback bool) (boxes []xmltree.Node) {
	n.Walk(func(each xmltree.Node) bool {
		switch {
		case fallback && each.Name() == "mc:Choice", !fallback && isSpare(each), IsDeletion(each):
			return false
		case each.Name() == "w:txbxContent", each.Child("w:p").Exists():
			boxes = append(boxes, each)
			return false
		}
		return true
	})
	return boxes
}

func (r *storyReader) box(n, run xmltree.Node, boxes []xmltree.Node) *Object {
	o := r.name("box", "", n, run, n)
	if o == nil {
		return nil
	}
	story := Story{Part: r.Part, Place: InBox, IsTwin: r.IsTwin}
	firstNamed, outerTwins := len(r.named), r.twins
	r.addStory(o, r.story(story, boxes...))
	spares := boxesIn(n, true)
	if len(spares) == 0 || slices.Contains(boxes, spares[0]) {
		return o
	}
	afterwards := r.twins
	if r.twins = r.named[firstNamed:]; r.IsTwin {
		r.twins = outerTwins
	}
	story.IsTwin = true
	r.addStory(o, r.story(story, spares...))
	r.twins = afterwards
	return o
}

func (r *reader) addStory(o *Object, s *Story) {
	first := r.Objects[o.ID]
	if first.Stories = append(first.Stories, s); !s.IsTwin {
		r.Text.Asides[o.ID] = &markdown.Aside{Blocks: s.Text}
	}
}

// name returns a new object with an ID from the hash of some elements. A picture
// has no kind. In the second copy of a box it is the twin of the next object of
// the first, and nil if there is none.
func (r *storyReader) name(kind, detail string, n, run xmltree.Node, hashed ...xmltree.Node) *Object {
	o := &Object{Part: r.Part, Node: n, Run: run, Uses: 1}
	if r.IsTwin {
		// A picture may be an object in the other copy, but content must meet content.
		if len(r.twins) == 0 || r.twins[0].ID.HasAside() != (kind == "box" || kind == "table") {
			return nil
		}
		first := r.twins[0]
		o.ID, o.Alt, first.Twin, r.twins = first.ID, first.Alt, o, r.twins[1:]
		return o
	}
	id := "#" + hashOf(hashed)
	if kind != "" {
		id = kind + " " + id[1:]
	}
	if r.equals[id]++; r.equals[id] > 1 {
		id += "-" + strconv.Itoa(r.equals[id])
	}
	if detail != "" {
		id += ": " + detail
	}
	o.ID = markdown.ID(id)
	r.Objects[o.ID], r.named = o, append(r.named, o)
	return o
}

// hashOf leaves out what can be edited, and what depends on prefixes or on the last editing session.
func hashOf(elements []xmltree.Node) string {
	var sum uint32
	var data []byte
	for _, element := range elements {
		element.Walk(func(n xmltree.Node) bool {
			if n.Name() == "w:txbxContent" || n.Name() == "w:p" {
				return false
			}
			data = append(data[:0], n.Name()...)
			for name, value := range n.Attrs() {
				if name != "descr" && name != "alt" && name != "Requires" && !strings.HasPrefix(name, "rsid") {
					data = append(append(data, name...), value...)
				}
			}
			if !n.First().Exists() {
				data = append(data, n.Text()...)
			}
			sum = crc32.Update(sum, crc32.IEEETable, data)
			return true
		})
	}
	return fmt.Sprintf("%04x", uint16(sum^sum>>16))
}
