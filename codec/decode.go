package codec

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// blockSize is the number of stored bytes that are decoded at a time.
	blockSize = 16 << 10
	// lookahead bounds how far past a character the decoder looks.
	lookahead = mixedWindow + 2*utf8.UTFMax
)

// A lineState is what the decoder remembers within a line. Every line starts at 0.
type lineState uint8

// A decoder turns stored bytes into the view, one stretch after another.
//
// Its methods take src and a limit, decode the characters that start before the
// limit, and return how many bytes those took. src must reach lookahead bytes
// past the limit, or to the end of a line or of the file.
type decoder struct {
	Form
	state lineState
}

// A sink takes decoded text, or only counts it.
type sink struct {
	text     []byte
	size     int
	counting bool
}

func (s *sink) put(r rune) {
	if s.counting {
		s.size += utf8.RuneLen(r)
	} else {
		s.text = utf8.AppendRune(s.text, r)
	}
}

func (s *sink) write(text []byte) {
	if s.counting {
		s.size += len(text)
	} else {
		s.text = append(s.text, text...)
	}
}

// Decode returns the view of stored. It is always valid UTF-8.
func (f Form) Decode(stored []byte) []byte {
	// A guess is cheaper than a second pass, unless it wastes much memory.
	size := len(stored) + len(stored)/2
	if len(stored) > 1<<20 {
		size = int(f.Size(stored))
	}
	return f.AppendDecode(make([]byte, 0, size+len(window{})), stored)
}

// AppendDecode appends the view of stored to dst. It may overwrite all of dst's
// spare capacity.
func (f Form) AppendDecode(dst, stored []byte) []byte {
	d, out := decoder{Form: f}, sink{text: dst}
	d.stretch(&out, stored, len(stored), ends{true, true})
	return out.text
}

// Size returns the length of the view of stored.
func (f Form) Size(stored []byte) int64 {
	d, out := decoder{Form: f}, sink{counting: true}
	d.stretch(&out, stored, len(stored), ends{true, true})
	return int64(out.size)
}

// ends says which ends of a file a stretch has.
type ends struct{ first, last bool }

// stretch is next for a stretch that may have the BOM or declarations. If the form
// has either, a first stretch must reach blockSize or be the last, and a last one
// must have TailSize bytes or be the first.
func (d *decoder) stretch(out *sink, src []byte, limit int, has ends) (i int) {
	if has.first {
		i = len(src) - len(bytes.TrimPrefix(src, d.bom()))
	}
	if !d.declares() || has == (ends{}) {
		return i + d.next(out, src[i:], limit-i)
	}
	tail := limit
	if has.last {
		tail = d.tailStart(src[:limit])
	}
	var part sink // decoded text that is searched for labels
	if has.first && d.mayDeclareInHead(src[i:limit]) {
		part.text = make([]byte, 0, min(2*len(src), 2*HeadSize))
		for end := min(limit, blockSize); i < end && len(part.text) < HeadSize; {
			i += d.next(&part, src[i:], min(end-i, HeadSize/2))
		}
		if has.last && i >= tail {
			i += d.next(&part, src[i:], limit-i)
			out.write(d.conceal(d.Syntax.labels(part.text), part.text))
			return i
		}
		out.write(d.conceal(d.Syntax.headLabels(part.text, HeadSize), part.text))
	}
	if has.last && d.mayDeclareInTail(src[tail:limit]) {
		i += d.next(out, src[i:], tail-i)
		part.text = part.text[:0]
		i += d.next(&part, src[i:], limit-i)
		out.write(d.conceal(d.Syntax.addTailLabels(nil, part.text), part.text))
	}
	return i + d.next(out, src[i:], limit-i)
}

// tailStart returns the offset of the first line that starts in the last TailSize bytes of a file.
func (f Form) tailStart(stored []byte) int {
	cut := (len(stored) - TailSize) / f.Encoding.unit * f.Encoding.unit
	if cut <= 0 {
		return 0
	}
	return cut + f.lineLen(stored[cut:])
}

// mayDeclareInHead and mayDeclareInTail spare most files the search for labels, since
// any file may have a modeline. Each has "fenc=" or "coding" in it.
func (f Form) mayDeclareInHead(stored []byte) bool {
	return f.Syntax&^Modelines != 0 || f.mayDeclareInTail(stored[:firstLinesLen(stored, vimLines)])
}

func (f Form) mayDeclareInTail(stored []byte) bool {
	return f.Encoding.unit > 1 || indexFold(stored, "fenc=") >= 0 || indexFold(stored, "coding") >= 0
}

// next decodes a stretch that has no BOM and no declaration.
func (d *decoder) next(out *sink, src []byte, limit int) int {
	from, i := len(out.text), 0
	for i < limit {
		// Working in blocks keeps the passes over each within the cache.
		n := min(limit-i, blockSize)
		switch {
		case d.Encoding == ISO2022JP:
			i += d.iso2022JP(out, src[i:], n)
		case d.mixed():
			i += d.mixedLines(out, src[i:], n)
		default:
			i += d.Encoding.decode(out, src[i:], n, d.EOL == CRLF)
		}
	}
	if d.EOL == CR {
		for k, b := range out.text[from:] {
			if b == '\r' {
				out.text[from+k] = '\n'
			}
		}
	}
	return i
}

// skip returns the first character boundary at which the view of src has reached
// n bytes, as an offset in src and one in the view.
func (d *decoder) skip(src []byte, n int) (stored, view int) {
	out := sink{counting: true}
	for out.size < n && stored < len(src) {
		// No byte shows as more than UTFMax bytes, so this cannot overshoot.
		safe := (n-out.size)/utf8.UTFMax - utf8.UTFMax
		stored += d.next(&out, src[stored:], min(max(safe, 1), len(src)-stored))
	}
	return stored, out.size
}

func (e *Encoding) decode(out *sink, src []byte, limit int, crlf bool) int {
	s, i, keepsASCII := e.scheme(), 0, e.keepsASCII()
	if long, ok := s.(skimmer); ok && out.counting && limit >= blockSize/2 {
		var size int
		size, i = long.sizeLines(src[:limit], crlf)
		out.size += size
	}
	for i < limit {
		var made, used int
		if out.counting {
			made, used = s.sizeRun(src[i:limit], crlf)
			out.size += made
		} else {
			text := slices.Grow(out.text, 1)
			made, used = s.decodeRun(text[len(text):cap(text)], src[i:limit], crlf)
			out.text = text[:len(text)+made]
		}
		// The fast path stops short of the end, which is much of a short text.
		for i += used; i < limit; {
			if b := src[i]; keepsASCII && b < utf8.RuneSelf && b != '\r' {
				out.put(rune(b))
				i++
			} else {
				i += e.decodeChar(out, src[i:], crlf)
			}
			if limit-i >= len(window{}) {
				break
			}
		}
	}
	return i
}

// decodeChar decodes one character, CRLF or damaged code unit, and returns its size.
func (e *Encoding) decodeChar(out *sink, p []byte, crlf bool) int {
	r, size := e.DecodeRune(p)
	if _, escaped := Unescape(r); escaped {
		size = min(e.unit, len(p))
		for _, b := range p[:size] {
			out.put(Escape(b))
		}
		return size
	}
	if r == '\r' && crlf {
		if next, n := e.DecodeRune(p[size:]); next == '\n' {
			r, size = next, size+n
		}
	}
	out.put(r)
	if e == Big5HKSCS {
		for _, c := range composedCodes {
			if codeOf(p[:size]) == c.code {
				out.put(c.accent)
			}
		}
	}
	return size
}
