package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// opener stands for "⟦" while a text is parsed, since goldmark lets only ASCII
// punctuation start markup or take a backslash. No text has U+0001.
const opener = "{\x01{"

func hideOpeners(source []byte) []byte {
	return bytes.ReplaceAll(source, []byte("⟦"), []byte(opener))
}

func restoreOpeners(text string) string { return strings.ReplaceAll(text, opener, "⟦") }

// A markNode is a placeholder, a note's mark or a tag.
type markNode struct {
	ownInline
	tag
	// raw is a tag as it was written. It is text if the tag has no partner.
	raw    string
	paired bool
}

// A tag stands for an ID, or opens or closes a format.
type tag struct {
	id     ID
	format Format
	closes bool
}

// unclosed is the ID of a "⟦" that has no "⟧".
const unclosed ID = "\n⟦"

const longestTag = len("<br />")

func scanTag(text string) (t tag, size int) {
	name, _, closed := strings.Cut(text[1:min(len(text), longestTag)], ">")
	size = len("<>") + len(name)
	switch name = strings.ToLower(name); {
	case !closed:
		return tag{}, 0
	case name == "br", name == "br/", name == "br /":
		return tag{id: LineBreak}, size
	case name == "p":
		return tag{id: divider}, size
	}
	name, t.closes = strings.CutPrefix(name, "/")
	for _, m := range markers {
		if t.format = m.format; name == m.tag {
			return t, size
		}
	}
	return tag{}, 0
}

func scanNoteMark(text string) (id ID, size int) {
	const longest = 200
	if !strings.HasPrefix(text, "[^") {
		return "", 0
	}
	end := 1 + strings.IndexAny(text[1:min(len(text), longest)], "[] \t\n\\")
	if end <= len("[^") || text[end] != ']' {
		return "", 0
	}
	return ID(text[1:end]), end + 1
}

type markParser struct{}

func (markParser) Trigger() []byte { return []byte("<[!{") }

func (markParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	peeked, segment := reader.PeekLine()
	line := util.BytesToReadOnlyString(peeked)
	var t tag
	var size int
	switch line[0] {
	case '!': // before a note's mark it starts no picture
		if _, size = scanNoteMark(line[1:]); size > 0 {
			return asText(reader, segment, 1)
		}
	case '[':
		t.id, size = scanNoteMark(line)
	case '<':
		t, size = scanTag(line)
	default:
		if strings.HasPrefix(line, opener) {
			return newMark(tag{id: readPlaceholder(reader)}, "")
		}
	}
	if size == 0 {
		return nil
	}
	reader.Advance(size)
	return newMark(t, line[:size])
}

func newMark(t tag, raw string) *markNode {
	mark := &markNode{tag: t, raw: raw}
	mark.Init(mark)
	return mark
}

func asText(reader text.Reader, line text.Segment, size int) ast.Node {
	reader.Advance(size)
	return ast.NewText(text.NewSingleLineValueFromSegment(line.WithStop(line.Start+size), reader.Decoder()))
}

// readPlaceholder reads up to "⟧", which is on a later line if the text was wrapped.
func readPlaceholder(reader text.Reader) ID {
	reader.Advance(len(opener))
	var content []byte
	for {
		line, _ := reader.PeekLine()
		if len(line) == 0 {
			return unclosed
		}
		inside, _, closed := bytes.Cut(line, []byte("⟧"))
		if content = append(content, inside...); closed {
			reader.Advance(len(inside) + len("⟧"))
			break
		}
		reader.AdvanceLine()
	}
	id := strings.Join(strings.Fields(restoreOpeners(string(content))), " ")
	if id == "" || strings.ContainsAny(id[:1], "#^<") { // labels and merges
		id = "\n" + id
	}
	return ID(id)
}

// delimiterParser reads "*", "_" and "~~". Three "_" are a blank in a form, and one "~" means "about".
type delimiterParser struct{}

func (delimiterParser) Trigger() []byte { return []byte("*_~") }

func (delimiterParser) Parse(_ ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, segment := reader.PeekLine()
	c := line[0]
	run := len(line) - len(bytes.TrimLeft(line, string(line[:1])))
	if c == '_' && run > 2 || c == '~' && run != 2 {
		return asText(reader, segment, run)
	}
	return parser.ParseDelimiter(reader, 1, delimiter(c), pc)
}

// A formatNode holds what lies between two delimiters.
type formatNode struct {
	ownInline
	format Format
}

type delimiter byte

func (d delimiter) IsDelimiter(c byte) bool { return c == byte(d) }

func (delimiter) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (d delimiter) OnMatch(length int) ast.Node {
	n := &formatNode{format: Bold}
	if d == '~' {
		n.format = Strike
	} else if length == 1 {
		n.format = Italic
	}
	n.Init(n)
	return n
}
