package edit

import (
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// faults counts what Word would take for damage in a part.
type faults struct {
	doubledIDs, looseRangeEnds, looseFieldEnds int
}

func faultsOf(root xmltree.Node) (f faults) {
	type id struct{ name, value string }
	seen, openRanges, openFields := map[id]bool{}, map[id]bool{}, 0
	root.Walk(func(n xmltree.Node) bool {
		switch name := n.Name(); name {
		case "w:r", "w:t", "w:p", "w:pPr", "w:rPr": // most are
		case "mc:Fallback": // Word repeats ids there
			return false
		case "w:fldChar":
			switch kind := n.Attr("w:fldCharType"); {
			case kind == "begin":
				openFields++
			case openFields == 0:
				f.looseFieldEnds++
			case kind == "end":
				openFields--
			}
		default:
			attribute := idAttribute(n)
			if attribute == "" {
				break
			}
			key := id{name, n.Attr(attribute)}
			if seen[key] {
				f.doubledIDs++
			}
			seen[key] = true
			if span := (id{rangeOf(n), key.value}); strings.HasSuffix(name, "Start") {
				openRanges[span] = true
			} else if openRanges[span] {
				delete(openRanges, span)
			} else if span.name != "" {
				f.looseRangeEnds++
			}
		}
		return true
	})
	f.looseRangeEnds, f.looseFieldEnds = f.looseRangeEnds+len(openRanges), f.looseFieldEnds+openFields
	return f
}

// CheckChange refuses a changed part that is malformed, or has a fault that it did not have before.
func CheckChange(c opc.Change) error {
	root, err := c.New.Root()
	if err != nil {
		return refusal.Newf(refusal.Unfaithful, 0, "the result would be malformed: %v", err).WithHint(useWord)
	}
	after := faultsOf(root)
	if after == (faults{}) {
		return nil
	}
	old, _ := c.Old.Root() // it was read before it was changed
	switch before := faultsOf(old); {
	case after.looseFieldEnds > before.looseFieldEnds:
		return refusal.Newf(refusal.Structure, 0, "one end of a field would be removed").WithHint(keepFieldEnds)
	case after.looseRangeEnds > before.looseRangeEnds:
		return refusal.Newf(refusal.Structure, 0, "a bookmark or a comment would lose one of its ends").WithHint(useWord)
	case after.doubledIDs > before.doubledIDs:
		return refusal.Newf(refusal.Unfaithful, 0, "the result would have an id twice").WithHint(useWord)
	}
	return nil
}
