package codec

import (
	"bytes"
	"strings"
)

// This file follows "prescan a byte stream to determine its encoding" in the HTML
// standard. It goes on after the first label, since the view must change them all.

const spaces = " \t\n\f\r"

func findMeta(text []byte) []span { return prescan(text, false) }

// findMetaOutsideCode leaves the strings in <?php ?> and <% %> alone.
func findMetaOutsideCode(text []byte) []span { return prescan(text, true) }

func prescan(text []byte, hasCode bool) (found []span) {
	if indexFold(text, "charset") < 0 {
		return nil
	}
	for c := (cursor{text: text}); c.skipPast("<"); {
		switch {
		case c.take("!--"):
			c.at -= len("--") // "<!-->" is a whole comment
			c.skipPast("-->")
		case hasCode && c.take("?"):
			c.skipPast("?>")
		case hasCode && c.take("%"):
			c.skipPast("%>")
		case c.take("!"), c.take("?"):
			c.skipPast(">")
		case isASCIILetter(rune(c.peek())):
			if name := c.skipUntil(spaces + "/>"); strings.EqualFold(string(name.of(text)), "meta") {
				found = append(found, c.metaLabel()...)
			}
			c.skipAttributes()
		case c.take("/"):
			if isASCIILetter(rune(c.peek())) {
				c.skipUntil(spaces + ">")
				c.skipAttributes()
			} else {
				c.skipPast(">")
			}
		}
	}
	return found
}

var (
	charsetInContent = matching(`(?i)charset\s*=\s*(?:"\s*` + anyLabel + `\s*"|'\s*` + anyLabel + `\s*'|` + anyLabel + `(?:[;\s]|$))`)
	wholeLabel       = matching(`^\s*` + anyLabel + `\s*$`)
)

// metaLabel reads the attributes of a meta element. Of two with one name, the first counts.
func (c *cursor) metaLabel() []span {
	values := map[string]span{}
	for name, value, ok := c.attribute(); ok; name, value, ok = c.attribute() {
		key := strings.ToLower(string(name.of(c.text)))
		if _, repeated := values[key]; !repeated {
			values[key] = value
		}
	}
	switch charset, hasCharset := values["charset"]; {
	case c.peek() != '>':
		return nil
	case hasCharset:
		return wholeLabel.within(c.text, charset)
	case bytes.EqualFold(values["http-equiv"].of(c.text), []byte("content-type")):
		return charsetInContent.within(c.text, values["content"])
	}
	return nil
}

// attribute reads the next attribute of a tag, if there is one.
func (c *cursor) attribute() (name, value span, ok bool) {
	if c.skipAny(spaces + "/"); c.at == len(c.text) || c.peek() == '>' {
		return name, value, false
	}
	name.lo = c.at
	c.at++ // a name may start with "="
	name.hi = c.skipUntil(spaces + "/>=").hi
	if c.skipAny(spaces); !c.take("=") {
		return name, value, true
	}
	c.skipAny(spaces)
	for _, quote := range []string{`"`, `'`} {
		if c.take(quote) {
			value = c.skipUntil(quote)
			return name, value, c.take(quote)
		}
	}
	return name, c.skipUntil(spaces + ">"), true
}

func (c *cursor) skipAttributes() {
	for more := true; more; {
		_, _, more = c.attribute()
	}
}

// A cursor moves forward through text, and stops at its end.
type cursor struct {
	text []byte
	at   int
}

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.at == len(c.text) {
		return 0
	}
	return c.text[c.at]
}

func (c *cursor) take(prefix string) bool {
	found := bytes.HasPrefix(c.text[c.at:], []byte(prefix))
	if found {
		c.at += len(prefix)
	}
	return found
}

func (c *cursor) skipPast(word string) bool {
	_, rest, found := bytes.Cut(c.text[c.at:], []byte(word))
	c.at = len(c.text) - len(rest)
	return found
}

func (c *cursor) skipAny(set string) { c.at = len(c.text) - len(bytes.TrimLeft(c.text[c.at:], set)) }

// skipUntil stops before any byte in the set, and returns what it passed.
func (c *cursor) skipUntil(set string) span {
	start := c.at
	if n := bytes.IndexAny(c.text[start:], set); n >= 0 {
		c.at += n
	} else {
		c.at = len(c.text)
	}
	return span{start, c.at}
}
