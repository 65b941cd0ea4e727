package markdown

import (
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// The dialect is GFM less what documents are full of: indented code, link
// definitions, bare URLs, HTML, and "_" as a rule. Tables and notes have parsers
// of their own here, since goldmark's drop surplus cells and unused definitions.

var blockParser = sync.OnceValue(func() parser.Parser {
	return newParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 1),
			util.Prioritized[parser.BlockParser](ruleParser{parser.NewThematicBreakParser()}, 2),
			util.Prioritized[parser.BlockParser](itemParser{}, 3),
			util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
			util.Prioritized[parser.BlockParser](quoteParser{parser.NewBlockquoteParser()}, 6),
			util.Prioritized[parser.BlockParser](definitionParser{}, 7),
		),
		parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](tableFinder{}, 1)),
	)
})

// lineParser takes any line as a paragraph.
var lineParser = sync.OnceValue(func() parser.Parser { return newParser() })

func newParser(more ...parser.Option) parser.Parser {
	return parser.New(append(more,
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized[parser.BlockParser](paragraphParser{parser.NewParagraphParser()}, 100)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized[parser.InlineParser](markParser{}, 2),
			util.Prioritized(parser.NewLinkParser(), 3),
			util.Prioritized(parser.NewAutoLinkParser(), 4),
			util.Prioritized[parser.InlineParser](delimiterParser{}, 5),
		),
	)...)
}

// paragraphParser takes indented lines too.
type paragraphParser struct{ parser.BlockParser }

func (paragraphParser) CanAcceptIndentedLine() bool { return true }

// ruleParser leaves a line of "_", which is a blank in a form.
type ruleParser struct{ parser.BlockParser }

func (ruleParser) Trigger() []byte { return []byte("-*") }

// maxNesting is more than any view has. Deeper markers are text, which bounds the time that a line takes.
const maxNesting = 256

func canNest(pc parser.Context) bool { return len(pc.OpenedBlocks()) < maxNesting }

type quoteParser struct{ parser.BlockParser }

func (q quoteParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !canNest(pc) {
		return nil, parser.NoChildren
	}
	return q.BlockParser.Open(parent, reader, pc)
}

// The converter tells our nodes apart by their types, so one kind serves for all.
var ownKind = ast.NewNodeKind("Docx")

type ownBlock struct{ ast.BaseBlock }

func (*ownBlock) Kind() ast.NodeKind { return ownKind }

func (b *ownBlock) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(b, nil) }

type ownInline struct{ ast.BaseInline }

func (*ownInline) Kind() ast.NodeKind { return ownKind }

func (n *ownInline) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(n, nil) }

var decoder = sync.OnceValue(func() text.Decoder { return text.NewDecoder() })

// decode resolves escapes and entities.
func decode(raw string) string { return string(decoder().Decode([]byte(raw))) }
