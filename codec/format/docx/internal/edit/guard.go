package edit

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

const unlockControl = "leave that text as it is, or " + useWord

// guard refuses a change at n, or inside it, where the document allows none. field is the one that the change is in.
func (s *save) guard(n xmltree.Node, field *word.Field) {
	inControl, inBox := false, false
	for around := range n.Ancestors() {
		switch around.Name() {
		case "w:txbxContent":
			inBox = true
		case "mc:Choice":
			if !inBox {
				s.refuse(refusal.Structure, useWord, "this text is stored in several forms, for different programs")
			}
		case "w:sdt":
			// A group is locked but for the controls in it.
			if isGroup := around.Child("w:sdtPr").Child("w:group").Exists(); !isGroup || !inControl {
				s.guardControl(around)
			}
			inControl = true
		}
	}
	for field != nil && field.Code != word.FormTextField {
		field = field.Outer
	}
	if s.doc.Settings.Protection == word.FormsOnly && !inControl && field == nil {
		s.refuse(refusal.Protected, "edit only its form fields, or stop the protection in Word", "the document is protected but for its form fields")
	}
}

func (s *save) guardControl(control xmltree.Node) {
	switch {
	case isBound(control):
		s.refuse(refusal.Protected, unlockControl, "this text is in a content control that Word fills from stored data")
	case isLocked(control):
		s.refuse(refusal.Protected, unlockControl, "this text is in a locked content control")
	}
}

func isBound(control xmltree.Node) bool {
	return control.Child("w:sdtPr").Child("w:dataBinding").Exists() || control.Child("w:sdtPr").Child("w15:dataBinding").Exists()
}

func isLocked(control xmltree.Node) bool {
	lock := word.Value(control.Child("w:sdtPr"), "w:lock")
	return lock == "contentLocked" || lock == "sdtContentLocked"
}

// guardRemoval refuses to remove n if it is, or has, a control that must stay.
func (s *save) guardRemoval(n xmltree.Node) {
	s.guard(n.Parent(), nil)
	for each := range n.All() {
		if each.Name() != "w:sdt" {
			continue
		}
		if s.guardControl(each); word.Value(each.Child("w:sdtPr"), "w:lock") == "sdtLocked" {
			s.refuse(refusal.Protected, unlockControl, "this text is in a content control that cannot be removed")
		}
	}
}

// isTyped reports whether a control is one that people type any text into.
func isTyped(control xmltree.Node) bool {
	for p := range control.Child("w:sdtPr").Children() {
		switch p.Name() {
		case "w:date", "w:dropDownList", "w:picture", "w:citation", "w:docPartObj", "w14:checkbox", "w:showingPlcHdr":
			return false
		}
	}
	return !isBound(control) && !isLocked(control)
}

// fillControls ends the placeholder state of the controls in which text has
// changed, and sets a check box as its new character says.
func (r *region) fillControls() {
	filled := map[xmltree.Node]bool{}
	for _, a := range r.atoms {
		if a.state == kept || !a.shows {
			continue
		}
		control := a.control()
		properties := control.Child("w:sdtPr")
		if state := properties.Child("w:showingPlcHdr"); state.Exists() && !filled[control] {
			filled[control] = true
			r.patch.Replace(state, "")
		}
		if box := properties.Child("w14:checkbox"); box.Child("w14:checked").Exists() && a.state == inserted {
			on, err := strconv.ParseInt(cmp.Or(box.Child("w14:checkedState").Attr("w14:val"), "2612"), 16, 32)
			checked, value := box.Child("w14:checked"), "0"
			if err == nil && a.char == rune(on) {
				value = "1"
			}
			r.patch.Retag(checked, checked.StartTagWith("w14:val", value))
		}
	}
	if len(filled) > 0 {
		for _, a := range r.atoms {
			a.filled = filled[a.control()]
		}
	}
}

// place returns the innermost element of the document that the atom lies in.
func (a *atom) place() xmltree.Node {
	for _, w := range slices.Backward(a.path) {
		if w.Wrap != nil {
			return w.Content
		}
	}
	if a.paragraph == nil {
		return xmltree.Node{}
	}
	return a.paragraph.Node
}

// control returns the innermost control that the atom lies in.
func (a *atom) control() xmltree.Node {
	for around := range a.place().Ancestors() {
		if around.Name() == "w:sdt" {
			return around
		}
	}
	return xmltree.Node{}
}
