package detect

// An Expectation is what is known from outside about whether a file is text.
type Expectation uint8

const (
	// ExpectNothing leaves it to the bytes and the neighbours.
	ExpectNothing Expectation = iota
	// ExpectText is for a file whose name says so. Its bytes must still agree.
	ExpectText
	// ExpectBinary settles any file that is not clearly text.
	ExpectBinary
	// KnownText is for what cannot be anything else, such as file names.
	KnownText
)

// IsText reports whether the bytes, with what is expected of them, show that the file is text.
func (e Evidence) IsText(expect Expectation) bool {
	switch expect {
	case ExpectBinary:
		return e.textness == clearlyText
	case ExpectText:
		return e.textness <= maybeText
	case KnownText:
		return e.kind != binaryData
	default:
		return e.textness <= likelyText
	}
}

// isTextByHints reports whether a declaration, a rule or the neighbours settle a doubt.
func (e *Evidence) isTextByHints(h Hints) bool {
	if e.textness != maybeText || h.Expect == ExpectBinary {
		return false
	}
	ruled := e.noControls && len(h.Rules) > 0 && e.Plausible(h.Rules[0])
	return h.Declared != nil || ruled || e.resemblesNeighbours(h)
}

// resemblesNeighbours reports whether the files around it are text, in an encoding that reads
// it well. Only files of its own type count, unless it ends as text does.
func (e *Evidence) resemblesNeighbours(h Hints) bool {
	const enough = 2
	if h.Neighbours == nil || !e.noControls || e.kind != eightBitText {
		return false
	}
	var alike []Neighbour
	for _, n := range h.Neighbours() {
		if n.SameLanguage || e.endsLine && n.Distance == 0 {
			alike = append(alike, n)
		}
	}
	enc, agreed := Agree(alike, h.Exclude)
	return len(alike) >= enough && agreed && !e.Damaged(enc) && e.Plausible(enc)
}
