package xmltree

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// An attribute is as the text spells it. whole starts with the space before it.
type attribute struct {
	name, value, whole string
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func skipSpace(text string, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// scanName returns the end of the name that starts at an offset.
func scanName(text string, at int) int {
	for ; at < len(text); at++ {
		c := text[at]
		letter, digit := c|0x20-'a' < 26 || c >= utf8.RuneSelf, c-'0' < 10
		if !letter && !digit && c != ':' && c != '_' && c != '-' && c != '.' {
			break
		}
	}
	return at
}

// scanAttribute reads a space and the attribute after it.
func scanAttribute(text string, from int) (a attribute, end int, ok bool) {
	start := skipSpace(text, from)
	if start == from {
		return a, 0, false
	}
	nameEnd := scanName(text, start)
	at := skipSpace(text, nameEnd)
	if nameEnd == start || at == len(text) || text[at] != '=' {
		return a, 0, false
	}
	if at = skipSpace(text, at+1); at == len(text) || text[at] != '"' && text[at] != '\'' {
		return a, 0, false
	}
	for end = at + 1; end < len(text) && text[end] != '<'; end++ {
		if text[end] == text[at] {
			return attribute{text[start:nameEnd], text[at+1 : end], text[from : end+1]}, end + 1, true
		}
	}
	return a, 0, false
}

// scanSpecial reads a comment, a processing instruction or a CDATA section, and
// returns the characters that it stands for. size is 0 if text starts with none.
func scanSpecial(text string) (chars string, size int) {
	for _, kind := range [...]struct{ start, end string }{{"<![CDATA[", "]]>"}, {"<!--", "-->"}, {"<?", "?>"}} {
		rest, ok := strings.CutPrefix(text, kind.start)
		if !ok {
			continue
		}
		inner, _, closed := strings.Cut(rest, kind.end)
		if !closed {
			break
		}
		if kind.end == "]]>" {
			chars = inner
		}
		return chars, len(kind.start) + len(inner) + len(kind.end)
	}
	return "", 0
}

// scanReference reads a reference such as "&amp;". size is 0 if it is malformed.
func scanReference(text string) (char rune, size int) {
	const longest = 32
	name, _, closed := strings.Cut(text[1:min(len(text), longest)], ";")
	if !closed {
		return 0, 0
	}
	size = len("&;") + len(name)
	for i, entity := range [...]string{"amp", "lt", "gt", "quot", "apos"} {
		if name == entity {
			return rune(`&<>"'`[i]), size
		}
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 31)
	if !numeric || err != nil || !utf8.ValidRune(rune(code)) || IndexForbidden(string(rune(code))) >= 0 {
		return 0, 0
	}
	return rune(code), size
}

// IndexForbidden returns the offset of the first character that XML 1.0 cannot hold, or -1.
func IndexForbidden(text string) int {
	for i := 0; i < len(text); i++ {
		for len(text)-i > 8 && isPrintableASCII(text[i:i+8]) {
			i += 8
		}
		c := text[i]
		if c < ' ' && !isSpace(c) || c == 0xEF && (strings.HasPrefix(text[i:], "\uFFFE") || strings.HasPrefix(text[i:], "\uFFFF")) {
			return i
		}
	}
	return -1
}

func isPrintableASCII(eight string) bool {
	const each = 0x0101010101010101
	_ = eight[7]
	word := uint64(eight[0]) | uint64(eight[1])<<8 | uint64(eight[2])<<16 | uint64(eight[3])<<24 |
		uint64(eight[4])<<32 | uint64(eight[5])<<40 | uint64(eight[6])<<48 | uint64(eight[7])<<56
	return (word|(word-' '*each))&(0x80*each) == 0
}

// unescape returns the characters of content that the parser has checked.
func unescape(content string) string {
	if strings.IndexByte(content, '&') < 0 && strings.IndexByte(content, '<') < 0 && strings.IndexByte(content, '\r') < 0 {
		return content
	}
	var out strings.Builder
	for content != "" {
		size := 1
		switch content[0] {
		case '&':
			var char rune
			char, size = scanReference(content)
			out.WriteRune(char)
		case '<':
			var chars string
			if chars, size = scanSpecial(content); size == 0 {
				size = strings.IndexByte(content, '>') + 1
			}
			out.WriteString(chars)
		case '\r':
			if !strings.HasPrefix(content, "\r\n") {
				out.WriteByte('\n')
			}
		default:
			out.WriteByte(content[0])
		}
		content = content[max(size, 1):]
	}
	return out.String()
}

// Escape returns text as the content of an element.
func Escape(text string) XML {
	if !strings.ContainsAny(text, "&<>\r") {
		return XML(text)
	}
	text = strings.ReplaceAll(text, "&", "&amp;")
	text = strings.ReplaceAll(text, "<", "&lt;")
	text = strings.ReplaceAll(text, ">", "&gt;")
	return XML(strings.ReplaceAll(text, "\r", "&#13;"))
}

// Quote returns text as the value of an attribute, with its quotes.
func Quote(text string) XML {
	value := strings.ReplaceAll(string(Escape(text)), `"`, "&quot;")
	value = strings.ReplaceAll(value, "\t", "&#9;")
	return XML(`"` + strings.ReplaceAll(value, "\n", "&#10;") + `"`)
}
