package docx_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

// schemaOrders has the order that ECMA-376 gives the children of some elements.
var schemaOrders = map[string]string{
	"pPr": "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs suppressAutoHyphens " +
		"kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd snapToGrid spacing ind contextualSpacing " +
		"mirrorIndents suppressOverlap jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange",
	"rPr": "ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof snapToGrid " +
		"vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs em lang " +
		"eastAsianLayout specVanish oMath rPrChange",
	"style": "name aliases basedOn next link uiPriority qFormat pPr rPr tblPr", "lvl": "start numFmt lvlRestart pStyle isLgl suff lvlText lvlJc pPr rPr",
	"numPr": "ilvl numId", "trPr": "tblHeader ins del trPrChange", "numbering": "numPicBullet abstractNum num",
	"p": "pPr r", "r": "rPr t", "tbl": "tblPr tblGrid tr", "tr": "tblPrEx trPr tc", "tc": "tcPr p", "body": "p sectPr",
}

// A validator finds what Word would take for damage.
type validator struct {
	parts
	faults map[string]int
	// defined has the ids of styles, lists and notes, each after its element's name.
	defined map[string]bool

	// The rest is about the present part.
	related, ids, open map[string]bool
	fields             int
}

// checkValid fails for each kind of fault that after has and before has not.
func checkValid(t testing.TB, before, after []byte) {
	t.Helper()
	had := sync.OnceValue(func() map[string]int { return faultsOf(partsOf(t, before)) })
	for fault := range faultsOf(partsOf(t, after)) {
		if had()[fault] == 0 {
			t.Errorf("the result is not valid: %s", fault)
		}
	}
}

func faultsOf(p parts) map[string]int {
	v := validator{parts: p, faults: map[string]int{}, defined: map[string]bool{"num0": true}}
	for _, root := range p {
		for _, c := range root.children {
			v.defined[c.name+c.attrs["styleId"]+c.attrs["numId"]+c.attrs["id"]+c.attrs["PartName"]] = true
		}
	}
	for name, root := range p {
		v.related, v.ids, v.open, v.fields = map[string]bool{"": true}, map[string]bool{}, map[string]bool{}, 0
		if list := p[path.Join(path.Dir(name), "_rels", path.Base(name)+".rels")]; list != nil {
			for _, r := range list.children {
				v.fault(v.related[r.attrs["Id"]], "a relationship's id is there twice")
				v.related[r.attrs["Id"]] = true
			}
		}
		v.visit(root, nil)
		v.fault(len(v.open) > 0, "a range has no end")
		v.fault(v.fields != 0, "a field lacks an end")
		v.fault(root.name[0] != ':' && !v.defined[":Override/"+name], "%s has no content type", name)
	}
	return v.faults
}

func (v *validator) fault(found bool, format string, args ...any) {
	if found {
		v.faults[fmt.Sprintf(format, args...)]++
	}
}

func (v *validator) visit(e *element, around []string) {
	v.checkOrder(e)
	v.checkPlace(e, around)
	v.checkReferences(e)
	if !slices.Contains(around, ":Fallback") { // Word repeats ids there
		v.checkIDs(e)
	}
	for _, c := range e.children {
		v.visit(c, append(around, e.name))
	}
}

func (v *validator) checkOrder(e *element) {
	if len(e.children) < 2 {
		return
	}
	order, last := strings.Fields(schemaOrders[e.name]), -1
	for _, c := range e.children {
		if at := slices.Index(order, c.name); at >= 0 {
			v.fault(at < last || at == last && strings.HasSuffix(e.name+"/", "Pr/"), "%s is out of order in %s", c.name, e.name)
			last = at
		}
	}
}

func (v *validator) checkPlace(e *element, around []string) {
	if len(around) == 0 {
		return
	}
	parent := around[len(around)-1]
	inner := around[max(0, lastIndex(around, "txbxContent")):]
	switch e.name {
	case "tc", "txbxContent", "footnote", "endnote", "comment", "hdr", "ftr":
		last := ""
		e.walk(func(c *element) bool {
			if c.name == "p" || c.name == "tbl" {
				last = c.name
			}
			return c.name != "p" && c.name != "tbl"
		})
		v.fault(last != "p", "%s does not end with a paragraph", e.name)
	case "tbl":
		v.fault(!strings.Contains(e.raw, "tr>"), "a table has no row")
	case "p":
		v.fault(slices.Contains(inner, "p"), "a paragraph is in another")
	case "r":
		v.fault(!slices.Contains(inner, "p"), "a run is in no paragraph")
	case "hyperlink", "fldSimple":
		v.fault(parent == "ins" || parent == "del" || parent == "hyperlink" && e.name == parent, "%s is in %s", e.name, parent)
	case "t", "instrText":
		v.fault(slices.Contains(inner, "del"), "%s is in a deletion", e.name)
	case "delText", "delInstrText":
		v.fault(!slices.Contains(inner, "del"), "%s is in no deletion", e.name)
	}
}

func lastIndex(names []string, name string) int {
	for i := range slices.Backward(names) {
		if names[i] == name {
			return i
		}
	}
	return -1
}

func (v *validator) checkReferences(e *element) {
	for name, value := range e.attrs {
		v.fault(strings.HasPrefix(name, "r:") && !v.related[value], "the relationship %s is missing", value)
	}
	switch kind, isNote := strings.CutSuffix(e.name, "Reference"); {
	case isNote && kind != "header" && kind != "footer" && kind[0] != ':':
		v.fault(!v.defined[kind+e.attrs["id"]], "a %s is missing", kind)
	case e.name == "pStyle", e.name == "rStyle", e.name == "tblStyle":
		v.fault(!v.defined["style"+e.attrs["val"]], "the style %s is missing", e.attrs["val"])
	case e.name == "numId":
		v.fault(!v.defined["num"+e.attrs["val"]], "the list %s is missing", e.attrs["val"])
	}
}

func (v *validator) checkIDs(e *element) {
	if len(e.attrs) == 0 {
		return
	}
	id := map[string]string{
		"ins": "revision", "del": "revision", "rPrChange": "revision", "pPrChange": "revision", ":docPr": "drawing",
		"bookmarkStart": "bookmark", "footnote": "note", "endnote": "note", "footnoteReference": "reference",
	}[e.name]
	for _, each := range [][2]string{{id, e.attrs["id"]}, {"paragraph", e.attrs["paraId"]}, {"style", e.attrs["styleId"]}} {
		if each[0] != "" && each[1] != "" {
			v.fault(v.ids[each[0]+each[1]], "the id of a %s is there twice", each[0])
			v.ids[each[0]+each[1]] = true
		}
	}
	if kind, ok := strings.CutSuffix(e.name, "Start"); ok && e.attrs["id"] != "" {
		v.open[kind+e.attrs["id"]] = true
	} else if kind, ok := strings.CutSuffix(e.name, "End"); ok && e.attrs["id"] != "" {
		v.fault(!v.open[kind+e.attrs["id"]], "a range ends before it starts")
		delete(v.open, kind+e.attrs["id"])
	}
	v.fields += map[string]int{"begin": 1, "end": -1}[e.attrs["fldCharType"]]
	v.fault(v.fields < 0, "a field ends before it starts")
}
