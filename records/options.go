package records

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/utf8fs/utf8fs/codec"
)

// Options are the user's choices that bear on forms.
type Options struct {
	// Encoding is the default for files with no BOM, pin, rule or declaration, if their bytes fit it.
	Encoding *codec.Encoding `json:"encoding,omitempty"`
	// Rules outrank .editorconfig and .gitattributes. A later one wins.
	Rules   []Rule            `json:"rules,omitempty"`
	Exclude []*codec.Encoding `json:"exclude,omitempty"`
	// Guess takes the best candidate where a file would be undecided.
	Guess            bool `json:"guess,omitempty"`
	KeepEOL          bool `json:"keepEOL,omitempty"`
	KeepDeclarations bool `json:"keepDeclarations,omitempty"`
	// NewUTF8 stops neighbours and Encoding from choosing for new files.
	NewUTF8 bool `json:"newUTF8,omitempty"`
}

// Rule gives a form to the files that match a glob. A glob with no slash
// matches a name in any folder; one with a slash starts at the source's root.
type Rule struct {
	Glob string
	Form codec.Form
}

// ParseRule reads "GLOB=ENCODING[,bom][,crlf]" or "GLOB=binary".
func ParseRule(text string) (Rule, error) {
	cut := strings.LastIndexByte(text, '=')
	if cut <= 0 {
		return Rule{}, fmt.Errorf("rule %q is not GLOB=ENCODING[,crlf] or GLOB=binary", text)
	}
	if !doublestar.ValidatePattern(text[:cut]) {
		return Rule{}, fmt.Errorf("rule %q has a malformed glob", text)
	}
	if strings.EqualFold(strings.TrimSpace(text[cut+1:]), codec.Binary.Name()) {
		return Rule{text[:cut], codec.Form{Encoding: codec.Binary}}, nil
	}
	form, err := codec.ParseForm(text[cut+1:])
	if err != nil {
		return Rule{}, fmt.Errorf("rule %q: %w", text, err)
	}
	return Rule{text[:cut], form}, nil
}

func (r Rule) String() string { return r.Glob + "=" + r.Form.String() }

// MarshalText gives the spelling that [ParseRule] reads.
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is [ParseRule].
func (r *Rule) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRule(string(text))
	return err
}

// MatchGlob matches a relative path as a [Rule] does.
func MatchGlob(glob, name string) bool {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if !strings.Contains(glob, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), name)
}
