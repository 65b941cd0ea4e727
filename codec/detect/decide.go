package detect

import "github.com/utf8fs/utf8fs/codec"

// A Basis is what decided a file's encoding.
type Basis string

// The bases, strongest first. Pins and saved forms are the caller's to know.
const (
	ByPin         Basis = "pin"
	BySaved       Basis = "saved"
	ByBOM         Basis = "bom"
	ByUTF8        Basis = "utf8"
	ByRule        Basis = "rule"
	ByDeclaration Basis = "declaration"
	ByFlag        Basis = "flag"
	ByStatistics  Basis = "statistics"
	ByNeighbours  Basis = "neighbours"
	Undecided     Basis = "undecided"
	// Doubtful is for a file that may be text, and passes unchanged since nothing shows that it is.
	Doubtful Basis = "doubtful"
)

// Hints are what is known of a file from outside its bytes.
type Hints struct {
	Rules    []*codec.Encoding // strongest first; the first that fits wins
	Declared *codec.Encoding   // by the file itself
	Flag     *codec.Encoding   // by the user, for the whole tree
	Exclude  []*codec.Encoding // never chosen by statistics or neighbours
	Expect   Expectation
	Guess    bool // take the best candidate rather than none
	Doubt    bool // the file was undecided, and only Guess lets statistics settle it

	// Neighbours lists the non-ASCII text files nearby, nearest first. It is
	// called only for a file that does not settle itself, and may be nil.
	Neighbours func() []Neighbour
}

// A Verdict is the encoding in which to read a file.
type Verdict struct {
	// Encoding is nil for a binary or doubtful file, and codec.ASCII for one that is ASCII
	// or undecided.
	Encoding *codec.Encoding
	Basis    Basis
	// Candidates are an undecided file's distinct readings, best first.
	Candidates []*codec.Encoding
}

const (
	// A reading is taken when it is this many times as likely as all others.
	decisive = 2.5
	// No neighbours could overturn a reading that is this many times as likely.
	conclusive = 1 << 14
	// Valid UTF-8 gives way only to an encoding for which the neighbours weigh this much.
	leastSupport = 0.4

	mostCandidates = 4
)

// Decide returns the encoding of the file that gave e. It takes the first of:
// binary, a BOM, clear UTF-8, a rule that fits, a declaration that fits, the
// flag, and statistics together with the neighbours.
func Decide(e Evidence, h Hints) Verdict {
	if e.IsText(h.Expect) || e.isTextByHints(h) {
		v := e.decideText(h)
		if v.Basis != Undecided || h.Expect != ExpectBinary {
			return v
		}
	}
	switch {
	case h.Expect == ExpectBinary && e.MayBeText():
		return Verdict{Basis: ByRule}
	case e.MayBeText():
		return Verdict{Basis: Doubtful, Candidates: e.guesses(h)}
	}
	return Verdict{Basis: ByStatistics}
}

// guesses returns the readings of a doubtful file, best first.
func (e *Evidence) guesses(h Hints) []*codec.Encoding {
	h.Neighbours = nil
	v := e.decideText(h)
	if v.Basis == Undecided {
		return v.Candidates
	}
	if v.Encoding == codec.ASCII { // whose only doubt is its CRs
		return []*codec.Encoding{codec.UTF8}
	}
	return []*codec.Encoding{v.Encoding}
}

func (e *Evidence) decideText(h Hints) Verdict {
	switch {
	case e.kind == asciiText:
		return Verdict{Encoding: codec.ASCII, Basis: ByUTF8}
	case e.bom:
		return Verdict{Encoding: e.unicode, Basis: ByBOM}
	case e.clearUTF8():
		return Verdict{Encoding: codec.UTF8, Basis: ByUTF8}
	}
	for _, rule := range h.Rules {
		if e.Fits(rule) && e.yieldsTo(rule) {
			return Verdict{Encoding: e.widen(rule), Basis: ByRule}
		}
	}
	switch {
	case h.Declared != nil && e.Fits(h.Declared) && e.yieldsTo(h.Declared) && !e.disproves(h.Declared):
		return Verdict{Encoding: e.widen(h.Declared), Basis: ByDeclaration}
	case h.Flag != nil && e.nearlyFits(h.Flag) && e.yieldsTo(h.Flag):
		return Verdict{Encoding: h.Flag, Basis: ByFlag}
	case e.kind != eightBitText:
		return Verdict{Encoding: e.unicode, Basis: ByStatistics}
	}
	return e.weigh(h)
}

// clearUTF8 reports whether the file is valid UTF-8 and nothing reads better.
func (e *Evidence) clearUTF8() bool {
	return e.unicode == codec.UTF8 || e.kind == eightBitText && e.validUTF8 && e.lead(idUTF8) >= 0
}

// yieldsTo reports whether enc may be chosen over UTF-8: valid UTF-8 that is in
// doubt because of one encoding is no reason to read it in another.
func (e *Evidence) yieldsTo(enc *codec.Encoding) bool {
	if !e.validUTF8 || e.kind != eightBitText || enc == codec.UTF8 {
		return true
	}
	c, ok := idOf(enc)
	return ok && e.prices[c] < e.prices[idUTF8]
}

// disproves reports whether the text shows a declaration to be a template's default.
// Many tools declare Latin-1 whatever they write, and any bytes fit it.
func (e *Evidence) disproves(declared *codec.Encoding) bool {
	c, _ := idOf(codec.Windows1252)
	return (declared == codec.Windows1252 || declared == codec.ISO8859_1) && e.prices[c] > worstLoss && !e.garbled
}

// widen returns enc, or its extension if the file uses that one's extra codes.
func (e *Evidence) widen(enc *codec.Encoding) *codec.Encoding {
	if c, ok := idOf(enc); ok && e.extended.has(c+1) && e.damaged.has(c) {
		return (c + 1).encoding()
	}
	return enc
}

// weigh decides by statistics, and by the neighbours if those leave any doubt.
func (e *Evidence) weigh(h Hints) Verdict {
	excluded := setOf(h.Exclude)
	allowed := e.allowed(excluded)
	if allowed == 0 {
		return Verdict{Encoding: codec.ASCII, Basis: Undecided}
	}
	if e.validUTF8 {
		return e.weighValidUTF8(h, allowed)
	}
	ranking := e.rank(&defaultOdds, allowed)
	alone := e.verdict(ranking, &defaultOdds, h)
	if h.Neighbours == nil || e.isConclusive(ranking) {
		return alone
	}
	prior, informed := localOdds(h.Neighbours(), excluded)
	if !informed {
		return alone
	}
	v := e.verdictAmong(&prior, allowed, h)
	if v.Basis != Undecided && v.Encoding != alone.Encoding {
		v.Basis = ByNeighbours
	}
	return v
}

// verdictAmong is verdict with the odds of the neighbours. A file that reads well
// in their encoding takes it: a few words cannot tell close relatives apart, and
// most files are like their tree.
func (e *Evidence) verdictAmong(local *odds, allowed set, h Hints) Verdict {
	if usual, ok := local.usualLegacy(); ok && (e.readable & allowed).has(usual) && !h.Doubt {
		return Verdict{Encoding: usual.encoding(), Basis: ByStatistics}
	}
	return e.verdict(e.rank(local, allowed), local, h)
}

// weighValidUTF8 decides a file that reads better in another encoding than as the UTF-8 that it is.
func (e *Evidence) weighValidUTF8(h Hints, allowed set) Verdict {
	if h.Neighbours != nil && !h.Doubt {
		prior, _ := localOdds(h.Neighbours(), setOf(h.Exclude))
		if enc := e.validUTF8Among(prior, allowed); enc != codec.UTF8 {
			return Verdict{Encoding: enc, Basis: ByNeighbours}
		}
	}
	return Verdict{Encoding: codec.UTF8, Basis: ByUTF8}
}

// validUTF8Among returns UTF-8, or a likelier encoding that the neighbours are in.
func (e *Evidence) validUTF8Among(local odds, allowed set) *codec.Encoding {
	for c := range allowed.all() {
		if local[c] < leastSupport {
			allowed &^= only(c)
		}
	}
	local[idUTF8] += validUTF8Weight
	if ranking := e.rank(&local, allowed|only(idUTF8)); leads(ranking, decisive) {
		return ranking[0].name(&local).encoding()
	}
	return codec.UTF8
}

// isConclusive reports whether neighbours could change neither the reading nor, to
// any purpose, its name.
func (e *Evidence) isConclusive(ranking []group) bool {
	if e.garbled || !leads(ranking, conclusive) || e.readable&^ranking[0].members&^extensions != 0 {
		return false
	}
	name := ranking[0].name(&defaultOdds)
	if e.damaged.has(name) && !e.fitting.has(name) {
		return false
	}
	for c := range (ranking[0].members &^ only(name)).all() {
		if e.alike.has(c) || !specs[c].variant && defaultOdds[c]*likelihood(e.prices[c])*conclusive > ranking[0].odds {
			return false
		}
	}
	return true
}

func (e *Evidence) verdict(ranking []group, prior *odds, h Hints) Verdict {
	best := ranking[0].name(prior)
	sure := !h.Doubt && leads(ranking, decisive) && e.credible(ranking[0], prior)
	switch {
	case sure || h.Guess:
		return Verdict{Encoding: best.encoding(), Basis: ByStatistics}
	case e.mixed && e.fitting.has(idUTF8):
		// Better a few escapes in UTF-8 text than nothing but escapes.
		return Verdict{Encoding: codec.UTF8, Basis: ByStatistics}
	}
	v := Verdict{Encoding: codec.ASCII, Basis: Undecided}
	for _, g := range ranking[:min(len(ranking), mostCandidates)] {
		v.Candidates = append(v.Candidates, g.name(prior).encoding())
	}
	return v
}

// credible reports whether a reading is more than the least bad of those allowed.
func (e *Evidence) credible(g group, prior *odds) bool {
	for c := range g.members.all() {
		if e.prices[c] < dropOut {
			// Odd text needs the neighbours behind it. Any bytes decode in a single-byte
			// encoding, so there they cannot make up for words that do not read.
			name := g.name(prior)
			return !e.garbled || prior[name] > 1 && (!e.misspelt || name < firstSingleByte)
		}
	}
	return false
}
