package codec

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Windows-1258 stores most Vietnamese letters as a vowel and a tone mark, where
// people type and search for one character.
const vowels = "aăâeêioôơuưyAĂÂEÊIOÔƠUƯY"

// tonedVowels gives, for each tone mark, the letters that it makes of the vowels.
var tonedVowels = [...]struct {
	mark    rune
	letters string
}{
	{'\u0300', "àằầèềìòồờùừỳÀẰẦÈỀÌÒỒỜÙỪỲ"},
	{'\u0301', "áắấéếíóốớúứýÁẮẤÉẾÍÓỐỚÚỨÝ"},
	{'\u0303', "ãẵẫẽễĩõỗỡũữỹÃẴẪẼỄĨÕỖỠŨỮỸ"},
	{'\u0309', "ảẳẩẻểỉỏổởủửỷẢẲẨẺỂỈỎỔỞỦỬỶ"},
	{'\u0323', "ạặậẹệịọộợụựỵẠẶẬẸỆỊỌỘỢỤỰỴ"},
}

// toned is the scheme of Windows-1258, in which a vowel and its tone mark are one code of two bytes.
type toned struct {
	*singleByte
	// composed is indexed by the byte of the mark, and then by that of the vowel.
	composed [256]*[256]rune
}

func buildWindows1258() scheme {
	page := charmap.Windows1258
	s := &toned{singleByte: newSingleByte(page.DecodeByte)}
	for _, row := range tonedVowels {
		mark, _ := page.EncodeRune(row.mark)
		letters := []rune(row.letters)
		s.composed[mark] = new([256]rune)
		for i, r := range []rune(vowels) {
			vowel, _ := page.EncodeRune(r)
			s.composed[mark][vowel] = letters[i]
		}
	}
	return s
}

// finish offers the pairs last, so that a letter with a byte of its own, such as à, is written so.
func (s *toned) finish() {
	s.singleByte.finish()
	for mark, letters := range s.composed {
		if letters == nil {
			continue
		}
		for vowel, r := range letters {
			if r != 0 {
				s.offer(r, code(vowel<<8|mark))
			}
		}
	}
}

// compose returns the letter that two bytes make, or 0.
func (s *toned) compose(vowel, mark byte) rune {
	if letters := s.composed[mark]; letters != nil {
		return letters[vowel]
	}
	return 0
}

func (s *toned) decodeRune(p []byte) (rune, int) {
	if len(p) > 1 {
		if r := s.compose(p[0], p[1]); r != 0 {
			return r, 2
		}
	}
	return s.runes[p[0]], 1
}

// decodeRun leaves the last byte of src, since a mark may follow it.
func (s *toned) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	for ; i+1 < len(src) && j+utf8.UTFMax <= len(dst); i++ {
		b, next := src[i], src[i+1]
		if r := s.compose(b, next); r != 0 {
			j += utf8.EncodeRune(dst[j:], r)
			i++
			continue
		}
		if crlf && b == '\r' && next == '\n' {
			b, i = next, i+1
		}
		store32(dst, j, s.utf8[b])
		j += int(s.sizes[b])
	}
	return j, i
}

func (s *toned) sizeRun(src []byte, crlf bool) (size, i int) {
	for ; i+1 < len(src); i++ {
		b, next := src[i], src[i+1]
		if r := s.compose(b, next); r != 0 {
			size += utf8.RuneLen(r)
			i++
			continue
		}
		if crlf && b == '\r' && next == '\n' {
			i++
		}
		size += int(s.sizes[b])
	}
	return size, i
}

// composes reports whether an ASCII byte can begin a longer code.
func (e *Encoding) composes() bool { return e == Windows1258 }

// mayCompose reports whether p, which starts with an ASCII byte, could start with a vowel and its mark.
func (e *Encoding) mayCompose(p []byte) bool {
	return e.composes() && len(p) > 1 && p[1] >= utf8.RuneSelf && isASCIILetter(rune(p[0]))
}

// composeTones returns the edits that join each vowel in text with a tone mark
// that follows it, as the stored bytes will read.
func (e *Encoding) composeTones(text []byte) (edits replacements) {
	s, ok := e.scheme().(*toned)
	if !ok {
		return nil
	}
	const markLead = 0xCC // the first byte of every tone mark in UTF-8
	for i, b := range text {
		if b != markLead {
			continue
		}
		vowel, before := utf8.DecodeLastRune(text[:i])
		mark, after := utf8.DecodeRune(text[i:])
		v, vowelSize := s.encodeRune(vowel)
		m, markSize := s.encodeRune(mark)
		if r := s.compose(byte(v), byte(m)); r != 0 && vowelSize == 1 && markSize == 1 {
			edits = append(edits, replacement{span{i - before, i + after}, string(r)})
		}
	}
	return edits
}
