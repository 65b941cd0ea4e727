package edits

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Replacement is a pattern and what takes the place of its matches.
type Replacement struct {
	pattern *regexp.Regexp
	// literal is the pattern if it matches nothing else, and text then has no references.
	literal []byte
	text    []byte
	// atEnd lets an empty match count after a file's last line ending.
	atEnd bool
}

// NewReplacement takes a Go regular expression, in which ^ and $ match at each
// line, and a template. With fixed, it takes both as they are.
func NewReplacement(pattern, text string, fixed bool) (*Replacement, error) {
	switch {
	case pattern == "":
		return nil, ui.Usagef("the pattern is empty")
	case !utf8.ValidString(pattern) || !utf8.ValidString(text):
		return nil, ui.Usagef("the pattern and the text must be UTF-8").Hintf("use a UTF-8 locale, such as LC_ALL=C.UTF-8")
	case fixed || pattern == regexp.QuoteMeta(pattern) && !strings.Contains(text, "$"):
		return &Replacement{literal: []byte(pattern), text: []byte(text)}, nil
	}
	if _, err := regexp.Compile(pattern); err != nil {
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			err = fmt.Errorf("%s: %s", bad.Code, bad.Expr)
		}
		return nil, ui.Usagef("bad pattern: %w", err).Hintf("it is a Go regular expression; for plain text, add --fixed")
	}
	r := &Replacement{pattern: regexp.MustCompile("(?m)" + pattern), text: []byte(text), atEnd: strings.Contains(pattern, `\z`)}
	return r, r.checkReferences()
}

var reference = regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+))`)

// checkReferences refuses those that would silently stand for nothing, such as $1x.
func (r *Replacement) checkReferences() error {
	for _, match := range reference.FindAllStringSubmatch(string(r.text), -1) {
		name := match[1] + match[2]
		number, err := strconv.Atoi(name)
		numbered := err == nil && number <= r.pattern.NumSubexp() && name == strconv.Itoa(number)
		if name != "" && !numbered && r.pattern.SubexpIndex(name) < 0 {
			return ui.Usagef("the text has %s, but the pattern has no group %s", match[0], name).
				Hintf("write ${1} before a letter or digit, and $$ for a dollar sign; or add --fixed")
		}
	}
	return nil
}

// Apply returns view with every match replaced, and the number of matches.
func (r *Replacement) Apply(view []byte) ([]byte, int, error) {
	if r.literal != nil {
		n := bytes.Count(view, r.literal)
		switch {
		case n == 0:
			return view, 0, nil
		case len(view)+n*(len(r.text)-len(r.literal)) > source.MaxRewrite:
			return nil, n, source.ErrTooLarge
		}
		return bytes.ReplaceAll(view, r.literal, r.text), n, nil
	}
	var out []byte
	done, n := 0, 0
	for _, match := range r.pattern.FindAllSubmatchIndex(view, -1) {
		if match[0] == len(view) && !r.atEnd && (len(view) == 0 || view[len(view)-1] == '\n') {
			break // no line starts there
		}
		out = r.pattern.Expand(append(out, view[done:match[0]]...), r.text, view, match)
		if done, n = match[1], n+1; len(out) > source.MaxRewrite {
			return nil, n, source.ErrTooLarge
		}
	}
	if n == 0 {
		return view, 0, nil
	}
	return append(out, view[done:]...), n, nil
}
