package edit

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A property is a child of an element such as w:pPr.
type property struct {
	name, value string
	xml         XML
	// node is absent for one that is new.
	node xmltree.Node
}

// properties are never changed in place.
type properties []property

// The orders that the schema demands. What they do not name goes where "*" is.
const (
	paragraphOrder = " pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs" +
		" suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd snapToGrid" +
		" spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment textboxTightWrap outlineLvl" +
		" divId cnfStyle * rPr sectPr pPrChange "
	runOrder = " ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint" +
		" noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign" +
		" rtl cs em lang eastAsianLayout specVanish oMath * rPrChange "
	rowOrder = " * ins del trPrChange "
)

func rank(order, name string) int {
	if local, ok := strings.CutPrefix(name, "w:"); ok {
		if at := strings.Index(order, " "+local+" "); at >= 0 {
			return at
		}
	}
	return strings.Index(order, " * ")
}

func propertiesOf(n xmltree.Node) (list properties) {
	for child := range n.Children() {
		list = append(list, property{child.Name(), child.Attr("w:val"), child.XML(), child})
	}
	return list
}

// property returns one that has a value, or none if that is "".
func (p *part) property(name, value string) property {
	if value == "" {
		return property{name: name, xml: p.xml("<" + name + "/>")}
	}
	return property{name: name, value: value, xml: p.xml("<"+name+" w:val=%s/>", xmltree.Quote(value))}
}

// holding returns a property with content. It has no XML if there is none.
func (p *part) holding(name string, content XML) property {
	return property{name: name, xml: p.element(name, content)}
}

func (list properties) get(name string) property {
	for _, p := range list {
		if p.name == name {
			return p
		}
	}
	return property{}
}

func (list properties) without(names ...string) properties {
	return slices.DeleteFunc(slices.Clone(list), func(p property) bool { return slices.Contains(names, p.name) })
}

func (list properties) only(names ...string) properties {
	return slices.DeleteFunc(slices.Clone(list), func(p property) bool { return !slices.Contains(names, p.name) })
}

// with sets properties, each in its place. One that has no XML is only removed.
func (list properties) with(order string, added ...property) properties {
	for _, p := range added {
		list = list.without(p.name)
		at := slices.IndexFunc(list, func(other property) bool { return rank(order, other.name) > rank(order, p.name) })
		if at < 0 {
			at = len(list)
		}
		if p.xml != "" {
			list = slices.Insert(list, at, p)
		}
	}
	return list
}

func (list properties) xml() (content XML) {
	for _, p := range list {
		content += p.xml
	}
	return content
}

// markRevisions are the children of a paragraph mark's w:rPr that are revisions.
var markRevisions = []string{"w:ins", "w:del", "w:moveFrom", "w:moveTo", "w:rPrChange"}

// withMarkRevision returns a paragraph's properties with its mark inserted or deleted.
func (p *part) withMarkRevision(list properties, revision property) properties {
	mark := propertiesOf(list.get("w:rPr").node).with(runOrder, revision)
	return list.with(paragraphOrder, p.holding("w:rPr", mark.xml()))
}
