package codec

import "slices"

// A replacement puts other text in the place of a span.
type replacement struct {
	span
	with string
}

// replacements are in order and do not overlap.
type replacements []replacement

// and returns rs and r, unless r's place is taken.
func (rs replacements) and(r replacement) replacements {
	i, taken := slices.BinarySearchFunc(rs, r.lo, func(r replacement, lo int) int { return r.lo - lo })
	if taken {
		return rs
	}
	return slices.Insert(slices.Clip(rs), i, r)
}

// apply returns text itself if there is nothing to replace.
func (rs replacements) apply(text []byte) []byte {
	if len(rs) == 0 {
		return text
	}
	out, done := make([]byte, 0, len(text)+len(rs)*len("windows-1252")), 0
	for _, r := range rs {
		out, done = append(append(out, text[done:r.lo]...), r.with...), r.hi
	}
	return append(out, text[done:]...)
}

// origin maps an offset in the result of apply back to the text.
func (rs replacements) origin(offset int) int {
	for _, r := range rs {
		if offset < r.lo+len(r.with) {
			return min(offset, r.lo)
		}
		offset += r.hi - r.lo - len(r.with)
	}
	return offset
}
