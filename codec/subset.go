package codec

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Subset is the part of an encoding that a strict reader knows by some label.
// Browsers and Windows read all of code page 932 as Shift_JIS; Python, Java and
// iconv fail on the characters that it adds. The nil Subset has every character.
type Subset struct {
	name string
	of   *Encoding
	// labels are those that name the subset. With none, it takes all other labels of its encoding.
	labels string
	// lacks holds the codes on which the reader fails, and misreads those that it takes for a look-alike.
	lacks, misreads codeRanges
	// euc leaves out the codes with a byte below A1.
	euc bool
	// userDefined keeps the codes that stand for private-use characters.
	userDefined bool
}

// codeRanges holds the first and the last code of each range.
type codeRanges [][2]code

func (rs codeRanges) has(c code) bool {
	return slices.ContainsFunc(rs, func(r [2]code) bool { return r[0] <= c && c <= r[1] })
}

// ranges parses a list such as "80 8740-879C".
func ranges(list string) (rs codeRanges) {
	for field := range strings.FieldsSeq(list) {
		var r [2]code
		if n, _ := fmt.Sscanf(field, "%X-%X", &r[0], &r[1]); n < 2 {
			r[1] = r[0]
		}
		rs = append(rs, r)
	}
	return rs
}

var (
	big5LookAlikes  = ranges("A145 A14E A1C2 A1E3 A1F2-A1F3 A241-A242 A244 A246-A247")
	eucJPLookAlikes = ranges("A1C1-A1C2 A1DD A1F1-A1F2 A2CC")
)

// subsets holds what Python and glibc's iconv both read. Among related encodings, the narrowest comes first.
var subsets = sync.OnceValue(func() []*Subset {
	list := []*Subset{
		{of: GBK, name: "gb2312", labels: gb2312Labels, euc: true, lacks: ranges("A2A1-A2AA A2E3 A6E0-A6F5 A8BB-A8C0"), misreads: ranges("A1A4 A1AA")},
		{of: GBK, lacks: ranges("80 A2E3 A8BF A989-A995 FE50-FEA0")},
		// Its editions differ in these codes.
		{of: GB18030, userDefined: true, lacks: ranges("80"), misreads: ranges(
			"A6D9-A6DF A6EC-A6ED A6F3 A8BC FE51-FE53 FE59 FE61 FE66-FE67 FE6C-FE6D FE76 FE7E FE90-FE91 FEA0 8135F437 82359037-82359134 84318236-84318335")},
		{of: Big5, lacks: ranges("A3E1 F9D6-F9FE"), misreads: big5LookAlikes},
		{of: Big5, name: "cp950", labels: "cp950"},
		{of: Big5HKSCS, lacks: ranges("877A-87DF 8FCC 92C8 9644 96ED 9BEC A15A A1C3 A1C5 A1FE-A240 A3C0-A3E1 C6CF C6D3 C6D5"), misreads: big5LookAlikes},
		{of: ShiftJIS, lacks: ranges("80 8740-879C ED40-FCFC"), misreads: ranges("8160-8161 817C 8191-8192 81CA")},
		{of: ShiftJIS, name: "cp932", labels: "cp932 windows-31j cswindows31j", userDefined: true, lacks: ranges("80")},
		{of: EUCJP, lacks: ranges("ADA1-ADFE F5A1-FEFE"), misreads: eucJPLookAlikes},
		{of: EUCJP, name: "eucjp-ms", labels: "eucjp-ms", lacks: ranges("F9A1-FCFE"), misreads: ranges("8FA2C3")},
		{of: EUCJP, name: "cp51932", labels: "cp51932", lacks: ranges("8FA1A1-8FFEFE")},
		{of: EUCKR, euc: true, lacks: ranges("A4D4")},
		{of: EUCKR, name: "cp949", labels: "cp949 uhc"},
		{of: Windows874, name: "tis-620", labels: tis620Labels, lacks: ranges("80-A0")},
		{of: Windows1255, lacks: ranges("CA")},
		{of: KOI8U, misreads: ranges("AE BE")},
	}
	for _, e := range all {
		if !slices.ContainsFunc(list, func(s *Subset) bool { return s.of == e && s.labels == "" }) && !e.IsUnicode() {
			list = append(list, &Subset{of: e, userDefined: true})
		}
	}
	return list
})

// subsetNamed returns what a strict reader makes of a label for e.
func subsetNamed(label string, e *Encoding) (found *Subset) {
	key := nameKey(label)
	for _, s := range subsets() {
		switch {
		case s.of != e:
		case s.labels == "":
			found = s
		case slices.ContainsFunc(strings.Fields(s.labels), func(own string) bool { return nameKey(own) == key }):
			return s
		}
	}
	return found
}

// String returns the subset's usual label.
func (s *Subset) String() string {
	if s.name != "" {
		return s.name
	}
	return s.of.name
}

// widerLabel returns a label under which the form's strict reader knows more of the encoding, or "".
func (f Form) widerLabel() string {
	d := &iconvLabels // that of git and of the modelines
	if i := slices.IndexFunc(kinds[:], func(k kind) bool { return f.Syntax&^Modelines&k.syntax != 0 && !k.dialect.lenient }); i >= 0 {
		d = kinds[i].dialect
	}
	for _, label := range d.spell(f.Encoding) {
		if Narrowest(f.Encoding, d.read(label).Subset) != f.Subset && Narrowest(f.Encoding, d.read(label).Subset, f.Subset) == f.Subset {
			return label
		}
	}
	return ""
}

// Narrowest returns the strictest of the subsets that bear on a file in e, or nil.
func Narrowest(e *Encoding, among ...*Subset) *Subset {
	for _, s := range subsets() {
		if slices.Contains(among, s) && related(s.of, e) && (s.of != e || !s.isWhole()) {
			return s
		}
	}
	return nil
}

func (s *Subset) isWhole() bool { return s.userDefined && s.lacks == nil && s.misreads == nil }

// parses reports whether the reader gets past the code c, which stands for r in the file's encoding.
func (s *Subset) parses(r rune, c code) bool {
	var buf [4]byte
	own, size := s.of.DecodeRune(appendCode(buf[:0], c, c.size()))
	switch {
	case own != r || size != c.size() || s.lacks.has(c):
		return false
	case s.euc && (c>>8 < 0xA1 || c&0xFF < 0xA1):
		return false
	}
	return s.userDefined || !unicode.Is(unicode.Co, r)
}

// Has reports whether the reader reads r back, once it is stored in e. It is true
// of what e lacks, which is refused for that reason.
func (s *Subset) Has(e *Encoding, r rune) bool {
	if s == nil || r < utf8.RuneSelf || !e.Has(r) {
		return true
	}
	c, _ := e.scheme().encodeRune(r)
	return s.parses(r, c) && !s.misreads.has(c)
}

// covers returns the length of the longest prefix of text whose characters the subset has.
func (s *Subset) covers(e *Encoding, text []byte) int {
	if s == nil {
		return len(text)
	}
	return prefixOf(text, func(r rune) bool { return s.Has(e, r) })
}

// prefixOf returns the length of the longest prefix of text whose non-ASCII
// characters pass a test. It asks once about each of the common ones.
func prefixOf(text []byte, passes func(rune) bool) int {
	var passed [1 << 16 / 64]uint64
	for i := asciiLen(text); i < len(text); i += asciiLen(text[i:]) {
		r, size := utf8.DecodeRune(text[i:])
		if common := r <= 0xFFFF; !common || passed[r/64]>>(r%64)&1 == 0 {
			if !passes(r) {
				return i
			}
			if common {
				passed[r/64] |= 1 << (r % 64)
			}
		}
		i += size
	}
	return len(text)
}
