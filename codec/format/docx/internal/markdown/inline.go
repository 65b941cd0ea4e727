package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/util"
)

// An inlineWriter spells the spans of one line.
type inlineWriter struct {
	tokens []token
	// tangled reports that markers of "*" nest or touch. Only the parser can tell how those pair up.
	tangled bool
}

// A token is text that may need escapes, or else markup.
type token struct {
	text   string
	isText bool
	// format is set for a marker, and closer for one that opens.
	format Format
	closer int
}

// linked stands for a link among the formats.
const linked Format = 1 << 7

// A marker is how a format is written. The tag serves where the delimiter would not parse.
type marker struct {
	format         Format
	delimiter, tag string
}

var markers = [...]marker{
	{Bold, "**", "b"}, {Italic, "*", "i"}, {Strike, "~~", "s"}, {Underline, "", "u"}, {Raised, "", "sup"}, {Lowered, "", "sub"},
}

// spell returns a line that reads back as spans, with as few escapes and tags as will do.
func (w *inlineWriter) spell(spans []Span, inCell bool) string {
	if len(spans) == 1 && spans[0] == (Span{Text: spans[0].Text}) && !strings.ContainsAny(spans[0].Text, suspects) && !strings.Contains(spans[0].Text, "⟦") {
		return spans[0].Text
	}
	var line string
	for _, asTags := range [...]Format{0, Italic, Italic | Bold | Strike} {
		w.tokenize(spans)
		w.spellMarkers(asTags)
		var ok bool
		if line, ok = w.escape(spans, inCell); ok {
			break
		}
	}
	return line
}

// tokenize nests the formats, those that go on longest outermost.
func (w *inlineWriter) tokenize(spans []Span) {
	w.tokens, w.tangled = w.tokens[:0], false
	formats := formatsOf(spans)
	type opened struct {
		format     Format
		token, end int
	}
	var stack []opened
	closeDownTo := func(depth int) {
		for ; len(stack) > depth; stack = stack[:len(stack)-1] {
			top := stack[len(stack)-1]
			if top.format == linked {
				w.markup("](" + destination(spans[top.end-1].Link) + ")")
				continue
			}
			w.tokens[top.token].closer = len(w.tokens)
			w.tokens = append(w.tokens, token{format: top.format})
		}
	}
	var ends [8]int // of each format's present stretch
	for i, s := range spans {
		var opening []opened
		extend(&ends, spans, formats, i)
		linkEnd := ends[7]
		startsLink := s.Link != "" && (i == 0 || spans[i-1].Link != s.Link)
		// A format that ends inside a link is closed before it, so that the link stays whole.
		if at := slices.IndexFunc(stack, func(o opened) bool { return o.end <= i || startsLink && o.end < linkEnd }); at >= 0 {
			closeDownTo(at)
		}
		for bit, end := range ends {
			format := Format(1) << bit
			if end > i && format != Monospace && !slices.ContainsFunc(stack, func(o opened) bool { return o.format == format }) {
				opening = append(opening, opened{format: format, end: end})
			}
		}
		slices.Reverse(opening)
		slices.SortStableFunc(opening, func(a, b opened) int {
			if a.end == b.end && a.format != linked && b.format != linked {
				return int(a.format) - int(b.format)
			}
			return b.end - a.end
		})
		for _, o := range opening {
			o.token = len(w.tokens)
			if stack = append(stack, o); o.format == linked {
				w.markup("[")
			} else {
				w.tokens = append(w.tokens, token{format: o.format})
			}
		}
		w.content(s)
	}
	closeDownTo(0)
}

// extend finds the end of each format's stretch that starts at spans[i].
func extend(ends *[8]int, spans []Span, formats []Format, i int) {
	for bit := range ends {
		format := Format(1) << bit
		if ends[bit] > i {
			continue
		}
		end := i
		for end < len(spans) && formats[end]&format != 0 && (format != linked || spans[end].Link == spans[i].Link) {
			end++
		}
		ends[bit] = end
	}
}

// formatsOf gives what has no format of its own those of the text on both sides, so that markers go around it.
func formatsOf(spans []Span) []Format {
	formats := make([]Format, len(spans))
	var before, after Format
	for i, s := range spans {
		if s.ID == "" || s.ID == divider {
			before = s.Format
		}
		formats[i] = before
	}
	for i, s := range slices.Backward(spans) {
		if s.ID == "" || s.ID == divider {
			after = s.Format
		}
		if formats[i] &= after; s.Link != "" {
			formats[i] |= linked
		}
	}
	return formats
}

func (w *inlineWriter) markup(text string) { w.tokens = append(w.tokens, token{text: text}) }

func (w *inlineWriter) content(s Span) {
	switch {
	case s.ID.IsPicture():
		w.markup("![")
		if s.Text != "" {
			w.tokens = append(w.tokens, token{text: s.Text, isText: true})
		}
		w.markup("](" + string(s.ID) + ")")
	case s.ID != "":
		w.markup(s.ID.String())
	case s.Format&Monospace != 0:
		ticks, code := strings.Repeat("`", longestRun(s.Text, '`')+1), s.Text
		first, last := code[0], code[len(code)-1]
		if first == '`' || last == '`' || first == ' ' && last == ' ' && strings.Trim(code, " \t") != "" {
			code = " " + code + " "
		}
		w.markup(ticks + code + ticks)
	default:
		w.tokens = append(w.tokens, token{text: s.Text, isText: true})
	}
}

// spellMarkers uses tags for the given formats, and wherever a delimiter would break CommonMark's flanking rule.
func (w *inlineWriter) spellMarkers(asTags Format) {
	starsEnd := -1
	for i, t := range w.tokens {
		if t.closer == 0 {
			continue
		}
		m := markers[slices.IndexFunc(markers[:], func(m marker) bool { return m.format == t.format })]
		if m.delimiter == "" || asTags&m.format != 0 || !w.flanks(i, +1) || !w.flanks(t.closer, -1) {
			w.tokens[i].text, w.tokens[t.closer].text = "<"+m.tag+">", "</"+m.tag+">"
			continue
		}
		w.tokens[i].text, w.tokens[t.closer].text = m.delimiter, m.delimiter
		if isStars(t) {
			w.tangled = w.tangled || i <= starsEnd
			starsEnd = max(starsEnd, t.closer+1)
		}
	}
	for i := 1; i < len(w.tokens); i++ {
		// A neighbour that became a tag does not share the run that flanks assumed.
		w.tangled = w.tangled || w.tokens[i].format != 0 && w.tokens[i-1].format != 0 && runOf(w.tokens[i]) == runOf(w.tokens[i-1])
	}
}

func isStars(t token) bool { return t.format&(Bold|Italic) != 0 }

// runOf is equal for markers whose delimiters make one run when they touch.
func runOf(t token) Format {
	if isStars(t) {
		return Bold
	}
	return t.format
}

// flanks reports whether the marker at an index can face the text in a direction.
func (w *inlineWriter) flanks(at, inward int) bool {
	inner, outer := w.beside(at, inward), w.beside(at, -inward)
	return !unicode.IsSpace(inner) && (!util.IsPunctRune(inner) || unicode.IsSpace(outer) || util.IsPunctRune(outer))
}

// beside returns the character next to the run of delimiters that has the marker at an index.
func (w *inlineWriter) beside(at, step int) rune {
	for i := at + step; i >= 0 && i < len(w.tokens); i += step {
		switch t := w.tokens[i]; {
		case t.format != 0 && runOf(t) == runOf(w.tokens[at]):
		case t.format != 0:
			return '<'
		case step > 0:
			return firstRune(t.text)
		default:
			return lastRune(t.text)
		}
	}
	return ' '
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func longestRun(text string, c byte) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] != c {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
