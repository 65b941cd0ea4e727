package edits

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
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

// checkReferences refuses those that would silently stand for nothing, such as $1x.
func (r *Replacement) checkReferences() error {
	reference := regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+))`)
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

// matches yields the offsets of each match and of its groups.
func (r *Replacement) matches(view []byte) iter.Seq[[]int] {
	if r.literal == nil {
		all := r.pattern.FindAllSubmatchIndex(view, -1)
		// No line starts after the last line ending.
		if n := len(all); n > 0 && all[n-1][0] == len(view) && !r.atEnd && (len(view) == 0 || view[len(view)-1] == '\n') {
			all = all[:n-1]
		}
		return slices.Values(all)
	}
	return func(yield func([]int) bool) {
		for match := []int{0, 0}; ; {
			n := bytes.Index(view[match[1]:], r.literal)
			match[0], match[1] = match[1]+n, match[1]+n+len(r.literal)
			if n < 0 || !yield(match) {
				return
			}
		}
	}
}

// Apply returns view with every match replaced, and tells each of them to found.
func (r *Replacement) Apply(view []byte, found func(ui.Edit)) ([]byte, error) {
	var out []byte
	done := 0
	for match := range r.matches(view) {
		if out == nil {
			out = make([]byte, 0, len(view)+len(r.text))
		}
		out = append(out, view[done:match[0]]...)
		start := len(out)
		if r.literal != nil {
			out = append(out, r.text...)
		} else {
			out = r.pattern.Expand(out, r.text, view, match)
		}
		if done = match[1]; len(out) > source.MaxRewrite {
			return nil, source.ErrTooLarge
		}
		found(ui.Edit{OldStart: match[0], OldEnd: match[1], NewStart: start, NewEnd: len(out)})
	}
	if out == nil {
		return view, nil
	}
	return append(out, view[done:]...), nil
}
