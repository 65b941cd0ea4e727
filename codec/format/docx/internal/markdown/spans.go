package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
)

// A spanReader turns goldmark's inline nodes into spans.
type spanReader struct {
	source []byte
	inCell bool
	// wraps is nil if a line's end is always a space.
	wraps *wraps

	spans []Span
	// openTags counts the tags that are open, for each format.
	openTags map[Format]int
}

// parseLine returns the spans of one line, which are merged and otherwise as written.
func parseLine(line string, inCell bool) []Span {
	if inCell {
		line = strings.ReplaceAll(line, "|", `\|`)
	}
	r := spanReader{source: hideOpeners([]byte(line)), inCell: inCell}
	paragraph := lineParser().Parse(r.source).FirstChild()
	if paragraph == nil {
		return nil
	}
	return merge(r.read(paragraph))
}

func (r *spanReader) read(block ast.Node) []Span {
	r.spans, r.openTags = nil, nil
	pairTags(block, nil)
	r.children(block, Span{})
	return r.spans
}

// pairTags finds the partner of each tag. It returns the tags that are still open.
func pairTags(parent ast.Node, open map[Format][]*markNode) map[Format][]*markNode {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		mark, _ := n.(*markNode)
		switch {
		case mark == nil:
			if _, isPicture := n.(*ast.Image); !isPicture {
				open = pairTags(n, open)
			}
		case mark.format != 0 && !mark.closes:
			if open == nil {
				open = map[Format][]*markNode{}
			}
			open[mark.format] = append(open[mark.format], mark)
		case mark.format != 0 && len(open[mark.format]) > 0:
			last := len(open[mark.format]) - 1
			mark.paired, open[mark.format][last].paired = true, true
			open[mark.format] = open[mark.format][:last]
		}
	}
	return open
}

// children reads with the format and the link of around.
func (r *spanReader) children(parent ast.Node, around Span) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		inner := around
		switch n := child.(type) {
		case *ast.Text:
			r.text(n, around)
		case *ast.CodeSpan:
			inner.Format |= Monospace
			r.add(inner, r.unescapePipes(n.Value.Value(r.source)))
		case *formatNode:
			inner.Format |= n.format
			r.children(n, inner)
		case *ast.Link:
			inner.Link = CleanURL(restoreOpeners(n.Destination.Value(r.source)))
			r.children(n, inner)
		case *ast.AutoLink:
			inner.Link = restoreOpeners(n.Destination.Value(r.source))
			r.add(inner, n.Label.Value(r.source))
		case *ast.Image:
			r.picture(n, around)
		case *markNode:
			r.mark(n, around)
		}
	}
}

// CleanURL returns a link's target as a line can hold it.
func CleanURL(url string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url, "\n", "%0A"), "\r", "%0D")
}

// OneLine returns characters with each line end as a space, which is how Word shows one that is not a break.
func OneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\r", " ")
}

func (r *spanReader) unescapePipes(raw string) string {
	if !r.inCell {
		return raw
	}
	return strings.ReplaceAll(raw, `\|`, "|")
}

func (r *spanReader) add(s Span, text string) {
	for format, open := range r.openTags {
		if open > 0 {
			s.Format |= format
		}
	}
	if s.Format&Lowered != 0 {
		s.Format &^= Raised
	}
	if s.Text = OneLine(restoreOpeners(text)); s.Text != "" {
		r.spans = append(r.spans, s)
	}
}

func (r *spanReader) text(n *ast.Text, around Span) {
	r.add(around, n.Value.Value(r.source))
	switch {
	case n.HardLineBreak():
		r.spans = append(r.spans, Span{ID: LineBreak, Link: around.Link})
	case n.SoftLineBreak() && r.wraps.isSpace(r.source, n.Value.Index().Stop):
		r.add(around, " ")
	}
}

func (r *spanReader) picture(n *ast.Image, around Span) {
	inner := spanReader{source: r.source, inCell: r.inCell, wraps: r.wraps}
	inner.children(n, Span{})
	var alt strings.Builder
	for _, s := range inner.spans {
		if alt.WriteString(s.Text); s.ID != "" || s.Format != 0 || s.Link != "" {
			alt.WriteString(" ")
		}
	}
	id := restoreOpeners(n.Destination.Value(r.source))
	if !strings.HasPrefix(id, "#") {
		id = "# " + id // no picture of the document has such an ID
	}
	r.spans = append(r.spans, Span{Text: Plain(alt.String()), ID: ID(id), Link: around.Link})
}

func (r *spanReader) mark(n *markNode, around Span) {
	switch {
	case n.id == divider && !r.inCell, n.id == "" && !n.paired:
		r.add(around, n.raw)
	case n.id != "":
		r.spans = append(r.spans, Span{ID: ID(r.unescapePipes(string(n.id))), Link: around.Link})
	case n.closes:
		r.openTags[n.format]--
	default:
		if r.openTags == nil {
			r.openTags = map[Format]int{}
		}
		r.openTags[n.format]++
	}
}
