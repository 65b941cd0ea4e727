package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/util"
)

// suspects are the ASCII characters that can be markup inside a line.
const suspects = "\\&<`*_~[]!^"

// A suspect is a character of the text that may need a backslash.
type suspect struct {
	at int
	// certain is set if it is known to need one.
	certain bool
}

// escape joins the tokens. A kind of character gets backslashes only if the
// parser reads other spans without them. ok is false if it does so in any case.
func (w *inlineWriter) escape(spans []Span, inCell bool) (line string, ok bool) {
	var joined strings.Builder
	for _, t := range w.tokens {
		joined.WriteString(t.text)
	}
	line = joined.String()
	found, doubtful := w.findSuspects(line)
	if doubtful == "" && !w.tangled {
		return withEscapes(line, found, ""), true
	}
	want := merge(slices.Clone(spans))
	readsBack := func(escaped string) bool {
		return slices.Equal(parseLine(withEscapes(line, found, escaped), inCell), want)
	}
	if readsBack("") {
		return withEscapes(line, found, ""), true
	}
	if doubtful == "" || !readsBack(doubtful) {
		return withEscapes(line, found, doubtful), false
	}
	needed := doubtful
	for _, c := range "]<~_*`[!^" {
		if fewer := strings.ReplaceAll(needed, string(c), ""); fewer != needed && fewer != "" && readsBack(fewer) {
			needed = fewer
		}
	}
	return withEscapes(line, found, needed), true
}

func withEscapes(line string, found []suspect, escaped string) string {
	var out []byte
	from := 0
	for _, s := range found {
		if s.certain || strings.IndexByte(escaped, line[s.at]) >= 0 {
			out, from = append(append(out, line[from:s.at]...), '\\'), s.at
		}
	}
	if out == nil {
		return line
	}
	return string(append(out, line[from:]...))
}

// findSuspects also returns each kind of character among those that are not certain.
func (w *inlineWriter) findSuspects(line string) (found []suspect, doubtful string) {
	l := lineFacts{
		line: line, brackets: strings.Contains(line, "](") || strings.Contains(line, "[^"),
		stars: strings.Count(line, "*"), ticks: strings.Count(line, "`"), underscores: strings.Count(line, "_"),
	}
	start := 0
	for _, t := range w.tokens {
		for i := start; t.isText && i < start+len(t.text); i++ {
			if !mayBeMarkup(line[i]) {
				continue
			}
			certain := isMarkup(line[i:])
			if certain || l.isDoubtful(i, i == start, i == start+len(t.text)-1) {
				found = append(found, suspect{i, certain})
				if !certain && strings.IndexByte(doubtful, line[i]) < 0 {
					doubtful += line[i : i+1]
				}
			}
		}
		start += len(t.text)
	}
	return found, doubtful
}

func mayBeMarkup(c byte) bool {
	switch c {
	case '\\', '&', '<', '`', '*', '_', '~', '[', ']', '!', '^', "⟦"[0]:
		return true
	}
	return false
}

// isMarkup reports whether the first character is markup wherever it stands.
func isMarkup(rest string) bool {
	switch rest[0] {
	case '\\':
		return len(rest) > 1 && util.IsPunct(rest[1]) || strings.HasPrefix(rest[1:], "⟦")
	case '&':
		return isEntity(rest)
	}
	return strings.HasPrefix(rest, "⟦")
}

func isEntity(rest string) bool {
	const longest = len("&CounterClockwiseContourIntegral;")
	end := strings.IndexByte(rest[:min(len(rest), longest)], ';')
	return end > 0 && !strings.ContainsAny(rest[1:end], `&\`) && decode(rest[:end+1]) != rest[:end+1]
}

type lineFacts struct {
	line                      string
	brackets                  bool
	stars, ticks, underscores int
}

// isDoubtful rules out the characters that are plainly text, which spares most lines a trial.
func (l *lineFacts) isDoubtful(at int, startsToken, endsToken bool) bool {
	before, after := l.line[:at], l.line[at+1:]
	switch l.line[at] {
	case '*':
		return l.stars > 1 && (!isSpaceOrEnd(before, lastRune) || !isSpaceOrEnd(after, firstRune))
	case '`':
		return l.ticks > 1
	case '_':
		return l.underscores > 1 && canDelimit(before, after)
	case '~':
		return strings.HasSuffix(before, "~") || strings.HasPrefix(after, "~")
	case '[', ']':
		return l.brackets
	case '!':
		return endsToken && strings.HasPrefix(after, "[")
	case '^':
		return startsToken && strings.HasSuffix(before, "[")
	case '<':
		end := strings.IndexAny(after, "<> ")
		_, size := scanTag(l.line[at:min(len(l.line), at+longestTag)])
		return size > 0 || end > 0 && after[end] == '>' && strings.ContainsAny(after[:end], ":@")
	}
	return false
}

func isSpaceOrEnd(text string, end func(string) rune) bool {
	return text == "" || unicode.IsSpace(end(text))
}

// canDelimit reports whether a "_" is in a run of one or two that is not inside a word.
func canDelimit(before, after string) bool {
	if strings.HasSuffix(before, "__") || strings.HasPrefix(after, "__") || strings.HasSuffix(before, "_") && strings.HasPrefix(after, "_") {
		return false
	}
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return !isWord(lastRune(strings.TrimSuffix(before, "_"))) || !isWord(firstRune(strings.TrimPrefix(after, "_")))
}

// escapeStart keeps a paragraph's line from being read as another kind of block.
func escapeStart(line string) string {
	if line == "" {
		return line
	}
	rest := strings.TrimLeft(line, line[:1])
	run := len(line) - len(rest)
	if m, ok := scanItemMarker(line); ok {
		return line[:m.size-1] + `\` + line[m.size-1:]
	}
	switch {
	case line[0] == '>', line[0] == '#' && run <= 6 && (rest == "" || rest[0] == ' ' || rest[0] == '\t'), isRule(line):
		return `\` + line
	case run >= 3 && (line[0] == '~' || line[0] == '`' && !strings.Contains(rest, "`")):
		return strings.Repeat(`\`+line[:1], run) + rest
	}
	if _, size := scanNoteMark(line); size > 0 && strings.HasPrefix(line[size:], ":") {
		return line[:size] + `\` + line[size:]
	}
	return line
}

func isRule(line string) bool {
	c := line[:1]
	return (c == "-" || c == "*") && strings.Trim(line, c+" \t") == "" && strings.Count(line, c) >= 3
}

// escapeHeadingEnd keeps number signs at the end from being taken as the heading's closing marker.
func escapeHeadingEnd(line string) string {
	rest := strings.TrimRight(line, "#")
	if rest != line && (rest == "" || strings.HasSuffix(rest, " ") || strings.HasSuffix(rest, "\t")) {
		return rest + `\` + line[len(rest):]
	}
	return line
}

// destination spells a link's URL.
func destination(url string) string {
	pointed := strings.ContainsAny(url, " \t") || url[0] == '<'
	if !pointed && !strings.ContainsAny(url, `\&()`) {
		return url
	}
	var out []byte
	for i := range len(url) {
		c := url[i]
		switch {
		case c == '\\', c == '&' && isEntity(url[i:]), pointed && (c == '<' || c == '>'), !pointed && (c == '(' || c == ')') && !hasPairedParentheses(url):
			out = append(out, '\\')
		}
		out = append(out, c)
	}
	if pointed {
		return "<" + string(out) + ">"
	}
	return string(out)
}

// hasPairedParentheses reports whether url has just one pair, in order.
func hasPairedParentheses(url string) bool {
	open, closed := strings.IndexByte(url, '('), strings.IndexByte(url, ')')
	return 0 <= open && open < closed && strings.LastIndexByte(url, '(') == open && strings.LastIndexByte(url, ')') == closed
}
