package opc

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// A charset is the encoding of a part. The zero value is UTF-8. A BOM stays in the text.
type charset struct {
	encoding encoding.Encoding
}

func charsetOf(content string) (charset, error) {
	switch content[:min(len(content), 2)] {
	case "\xFF\xFE", "<\x00":
		return charset{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, nil
	case "\xFE\xFF", "\x00<":
		return charset{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, nil
	}
	declaration, _, _ := strings.Cut(content, ">")
	_, rest, declared := strings.Cut(declaration, "encoding")
	words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("=\"' \t\r\n", r) })
	// Some writers declare UTF-16 and then store UTF-8.
	if !strings.HasPrefix(declaration, "<?xml") || !declared || len(words) == 0 || strings.HasPrefix(strings.ToLower(words[0]), "utf") {
		return charset{}, nil
	}
	enc, err := htmlindex.Get(words[0])
	if err != nil {
		return charset{}, fmt.Errorf("unknown encoding %.40q", words[0])
	}
	return charset{enc}, nil
}

func (c charset) decode(content string) (string, error) {
	if c.encoding == nil {
		return content, nil
	}
	text, err := c.encoding.NewDecoder().String(content)
	if again, _ := c.encode(text); err != nil || again != content {
		return "", errors.New("the text is not in its declared encoding")
	}
	return text, nil
}

func (c charset) encode(text string) (string, error) {
	if c.encoding == nil {
		return text, nil
	}
	return encoding.HTMLEscapeUnsupported(c.encoding.NewEncoder()).String(text)
}
