package markdown

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// An itemNode is a list item. Items do not nest in the tree: a document's list
// may skip a level or start at any number, which CommonMark's cannot.
type itemNode struct {
	ownBlock
	itemMarker
	// indent is the marker's column, and textColumn that of the content.
	indent, textColumn int
}

type itemMarker struct {
	ordered      bool
	number, size int
}

func scanItemMarker(line string) (m itemMarker, ok bool) {
	const mostDigits = 9
	head := line[:min(len(line), mostDigits+1)]
	digits := len(head) - len(strings.TrimLeft(head, "0123456789"))
	ends := "-+*"
	if m.ordered = digits > 0; m.ordered {
		ends = ".)"
		m.number, _ = strconv.Atoi(line[:digits]) // it is at most ten digits
	}
	m.size = digits + 1
	if digits > mostDigits || len(line) < m.size || strings.IndexByte(ends, line[digits]) < 0 {
		return m, false
	}
	return m, len(line) == m.size || util.IsSpace(line[m.size])
}

// peekLine returns the rest of the line after its indent, and that indent's width and length.
func peekLine(reader text.Reader) (rest string, width, length int) {
	line, _ := reader.PeekLine()
	width, length = util.IndentWidth(line, reader.LineOffset())
	return util.BytesToReadOnlyString(line[length:]), width, length
}

// skipIndent goes on in a container whose content is indented by width.
func skipIndent(reader text.Reader, width int) parser.State {
	line, _ := reader.PeekLine()
	length, padding := util.IndentPosition(line, reader.LineOffset(), width)
	switch {
	case length >= 0:
		reader.AdvanceAndSetPadding(length, padding)
	case util.IsBlank(line):
		reader.AdvanceToEOL()
	default:
		return parser.Close
	}
	return parser.Continue | parser.HasChildren
}

// skipMarker advances to the content after a marker.
func skipMarker(reader text.Reader, length int) parser.State {
	reader.Advance(length)
	rest, _, spaces := peekLine(reader)
	if strings.TrimLeft(rest, "\n") == "" {
		return parser.NoChildren
	}
	reader.Advance(spaces)
	return parser.HasChildren
}

type itemParser struct{}

func (itemParser) Trigger() []byte { return []byte("-+*0123456789") }

func (itemParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	rest, indent, length := peekLine(reader)
	m, ok := scanItemMarker(rest)
	if !ok || !canNest(pc) {
		return nil, parser.NoChildren
	}
	// As in CommonMark, a wrapped line that starts with a year stays in its paragraph.
	if last := pc.LastOpenedBlock().Node; ast.IsParagraph(last) && last.Parent() == parent {
		if indent > 3 || m.ordered && m.number != 1 || strings.TrimSpace(rest[m.size:]) == "" {
			return nil, parser.NoChildren
		}
	}
	spaces := len(rest[m.size:]) - len(strings.TrimLeft(rest[m.size:], " "))
	item := &itemNode{itemMarker: m, indent: indent, textColumn: indent + m.size + min(max(spaces, 1), 4)}
	item.Init(item)
	return item, skipMarker(reader, length+m.size)
}

func (itemParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	rest, _, _ := peekLine(reader)
	_, inFence := pc.LastOpenedBlock().Node.(*ast.CodeBlock)
	if _, ok := scanItemMarker(rest); ok && !inFence {
		return parser.Close
	}
	return skipIndent(reader, node.(*itemNode).textColumn)
}

func (itemParser) Close(ast.Node, text.Reader, parser.Context) {}

func (itemParser) CanInterruptParagraph() bool { return true }

func (itemParser) CanAcceptIndentedLine() bool { return true }

// A definitionNode holds the content of a note.
type definitionNode struct {
	ownBlock
	id ID
}

type definitionParser struct{}

func (definitionParser) Trigger() []byte { return []byte("[") }

func (definitionParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	rest, _, length := peekLine(reader)
	id, size := scanNoteMark(rest)
	if size == 0 || !strings.HasPrefix(rest[size:], ":") || !canNest(pc) {
		return nil, parser.NoChildren
	}
	definition := &definitionNode{id: id}
	definition.Init(definition)
	return definition, skipMarker(reader, length+size+len(":"))
}

func (definitionParser) Continue(_ ast.Node, reader text.Reader, _ parser.Context) parser.State {
	return skipIndent(reader, 4)
}

func (definitionParser) Close(ast.Node, text.Reader, parser.Context) {}

func (definitionParser) CanInterruptParagraph() bool { return true }

func (definitionParser) CanAcceptIndentedLine() bool { return false }
