package markdown

import (
	"strings"
	"unicode"
)

// Normalize returns spans as they show. Spaces and tabs at the ends go, unless
// they are underlined. Spaces at the edge of any other format lose it, and like
// spans merge. It may change the slice that it is given.
func Normalize(spans []Span) []Span {
	spans = merge(trim(spans))
	for _, s := range spans {
		if s.Format&^Underline != 0 && (startsWithSpace(s.Text) || endsWithSpace(s.Text)) {
			return merge(unformatEdges(spans))
		}
	}
	return spans
}

// IsBlank reports whether a character does not show at a paragraph's ends.
func IsBlank(char rune, format Format) bool {
	return (char == ' ' || char == '\t') && format&Underline == 0
}

func trim(spans []Span) []Span {
	for len(spans) > 0 && spans[0].ID == "" {
		s := &spans[0]
		if s.Text = strings.TrimLeftFunc(s.Text, func(r rune) bool { return IsBlank(r, s.Format) }); s.Text != "" {
			break
		}
		spans = spans[1:]
	}
	for len(spans) > 0 && spans[len(spans)-1].ID == "" {
		s := &spans[len(spans)-1]
		if s.Text = strings.TrimRightFunc(s.Text, func(r rune) bool { return IsBlank(r, s.Format) }); s.Text != "" {
			break
		}
		spans = spans[:len(spans)-1]
	}
	return spans
}

// TrimCode returns the lines of a fenced block as they show: without blank lines
// at the start, and without blanks at the end. lead is the number of bytes cut from the start.
func TrimCode(code string) (shown string, lead int) {
	code = strings.TrimRight(code, " \t\n")
	blank := len(code) - len(strings.TrimLeft(code, " \t\n"))
	lead = strings.LastIndexByte(code[:blank], '\n') + 1
	return code[lead:], lead
}

func merge(spans []Span) []Span {
	merged := spans[:0]
	for i := 0; i < len(spans); {
		s, end := spans[i], i+1
		for s.ID == "" && end < len(spans) && spans[end].ID == "" && (spans[end].Text == "" || spans[end].Format == s.Format && spans[end].Link == s.Link) {
			end++
		}
		if end > i+1 {
			var text strings.Builder
			for _, like := range spans[i:end] {
				text.WriteString(like.Text)
			}
			s.Text = text.String()
		}
		if s.ID != "" {
			s.Format = 0
		}
		if s.ID != "" || s.Text != "" {
			merged = append(merged, s)
		}
		i = end
	}
	return merged
}

func startsWithSpace(text string) bool { return unicode.IsSpace(firstRune(text)) }

func endsWithSpace(text string) bool { return unicode.IsSpace(lastRune(text)) }

// unformatEdges leaves a format on a stretch of spaces only if all of it, and the text on both sides, has that format.
func unformatEdges(spans []Span) []Span {
	out := make([]Span, 0, len(spans)+2)
	// The stretch starts at out[from], and shared has the formats that it can keep.
	from, shared := 0, Format(0)
	addSpace := func(s Span, text string) {
		if text != "" {
			s.Text, shared = text, shared&s.Format
			out = append(out, s)
		}
	}
	endStretch := func(next Format) {
		for i := from; i < len(out); i++ {
			out[i].Format &= shared&next | Underline
		}
	}
	for _, s := range spans {
		if s.ID != "" {
			out = append(out, s)
			continue
		}
		whole := s.Text
		rest := strings.TrimLeftFunc(whole, unicode.IsSpace)
		addSpace(s, whole[:len(whole)-len(rest)])
		if s.Text = strings.TrimRightFunc(rest, unicode.IsSpace); s.Text != "" {
			endStretch(s.Format)
			out = append(out, s)
			from, shared = len(out), s.Format
			addSpace(s, rest[len(s.Text):])
		}
	}
	endStretch(0)
	return out
}
