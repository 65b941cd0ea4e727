package codec

import "bytes"

// The character sets that ISO-2022-JP shifts between.
const (
	setASCII lineState = iota
	setKatakana
	setJIS0208
	setJIS0212
)

const shiftStart = 0x1B

var shifts = [...]struct {
	sequence []byte
	set      lineState
}{
	{[]byte("\x1b(B"), setASCII},
	{[]byte("\x1b(J"), setASCII},
	{[]byte("\x1b(I"), setKatakana},
	{[]byte("\x1b$@"), setJIS0208},
	{[]byte("\x1b$B"), setJIS0208},
	{[]byte("\x1b$(D"), setJIS0212},
}

func (d *decoder) iso2022JP(out *sink, src []byte, limit int) int {
	i := 0
	for i < limit {
		switch b := src[i]; {
		case b == shiftStart:
			i += d.shift(out, src[i:])
		case d.state == setASCII:
			n := limit - i
			if k := bytes.IndexByte(src[i:limit], shiftStart); k >= 0 {
				n = k
			}
			i += ASCII.decode(out, src[i:], n, d.EOL == CRLF)
		case b == '\r' || b == '\n':
			d.state = setASCII
		case !isJISByte(b):
			i += ASCII.decodeChar(out, src[i:], false)
		default:
			r, size := decodeJIS(d.state, src[i:])
			if size == 0 {
				r, size = Escape(b), 1
			}
			out.put(r)
			i += size
		}
	}
	return i
}

// shift handles the ESC that p starts with. One that shifts to no known set,
// such as a terminal's colour code, is text.
func (d *decoder) shift(out *sink, p []byte) int {
	for _, s := range &shifts {
		if bytes.HasPrefix(p, s.sequence) {
			d.state = s.set
			return len(s.sequence)
		}
	}
	out.put(shiftStart)
	return 1
}

func isJISByte(b byte) bool { return '!' <= b && b <= '~' }

// decodeJIS decodes through EUC-JP, which holds the same sets with the top bits
// on. It returns size 0 if p starts with no character.
func decodeJIS(set lineState, p []byte) (r rune, size int) {
	if set == setKatakana {
		if p[0] > '_' {
			return 0, 0
		}
		return '｡' + rune(p[0]-'!'), 1
	}
	if len(p) < 2 || !isJISByte(p[1]) {
		return 0, 0
	}
	euc := EUCJP.scheme().(eucJP)
	table := euc.multiByte
	if set == setJIS0212 {
		table = euc.triples
	}
	if r = table.pairs[codeSlot(codeOf(p[:2])|0x8080)]; r == 0 {
		return 0, 0
	}
	return r, 2
}
