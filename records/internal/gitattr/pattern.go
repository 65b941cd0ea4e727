package gitattr

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// compile returns the test for a pattern, or nil for one that can match no file.
// Glob libraries lack git's [[:digit:]] and match characters where git matches bytes.
func compile(pattern string) func(relative string) bool {
	if pattern == "" || pattern[0] == '!' || strings.HasSuffix(pattern, "/") {
		return nil
	}
	subject := path.Base
	if strings.Contains(pattern, "/") {
		subject = func(relative string) string { return relative }
	} else if suffix := strings.TrimLeft(pattern, "*"); suffix != pattern && !strings.ContainsAny(suffix, wildcards) {
		return func(relative string) bool { return strings.HasSuffix(relative, suffix) }
	}
	compiled := sync.OnceValue(func() *regexp.Regexp {
		re, _ := regexp.Compile(translate(strings.TrimPrefix(pattern, "/"))) // a malformed pattern matches nothing
		return re
	})
	return func(relative string) bool {
		return compiled() != nil && compiled().MatchString(bytesAsRunes(subject(relative)))
	}
}

const wildcards = `*?[\`

func bytesAsRunes(text string) string {
	if len(text) == utf8.RuneCountInString(text) && utf8.ValidString(text) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// nothing is an expression that never matches.
const nothing = `[^\x00-\x{10FFFF}]`

func literal(b byte) string { return fmt.Sprintf(`\x%02X`, b) }

// translate turns a pattern into a regular expression, by the rules of git's wildmatch.
func translate(pattern string) string {
	out := []string{`(?s)^`}
	for i := 0; i < len(pattern); {
		piece, rest := literal(pattern[i]), pattern[i+1:]
		switch pattern[i] {
		case '?':
			piece = `[^/]`
		case '[':
			piece, rest = translateClass(rest)
		case '\\':
			if rest == "" {
				return nothing
			}
			piece, rest = literal(rest[0]), rest[1:]
		case '*':
			double := strings.HasPrefix(rest, "*") && (i == 0 || pattern[i-1] == '/')
			switch rest = strings.TrimLeft(rest, "*"); {
			case double && (rest == "" || strings.HasPrefix(rest, `\/`)):
				piece = `.*`
			case double && rest[0] == '/':
				piece, rest = `(?:.*/)?`, rest[1:]
			default:
				piece = `[^/]*`
			}
		}
		out, i = append(out, piece), len(pattern)-len(rest)
	}
	return strings.Join(out, "") + `$`
}

var (
	namedClass = regexp.MustCompile(`^\[:[^\]]*:\]`)
	knownClass = regexp.MustCompile(`^\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]`)
)

// translateClass takes what follows a "[".
func translateClass(text string) (class, rest string) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	members, text, ok := classMembers(text)
	if !ok {
		return nothing, ""
	}
	// No class matches a slash.
	for b, isMember := range members {
		if isMember != negated && b != '/' {
			class += literal(byte(b))
		}
	}
	if class == "" {
		return nothing, ""
	}
	return "[" + class + "]", text
}

func classMembers(text string) (members [256]bool, rest string, ok bool) {
	next := func() (b byte) {
		if len(text) > 1 && text[0] == '\\' {
			text = text[1:]
		}
		b, text = text[0], text[1:]
		return b
	}
	for first := true; text != ""; first = false {
		if text[0] == ']' && !first {
			return members, text[1:], true
		}
		if name := namedClass.FindString(text); name != "" {
			if !knownClass.MatchString(name) {
				break
			}
			class := regexp.MustCompile("[" + name + "]")
			for b := range utf8.RuneSelf {
				members[b] = members[b] || class.MatchString(string(rune(b)))
			}
			text = text[len(name):]
			continue
		}
		low := next()
		high := low
		if len(text) > 1 && text[0] == '-' && text[1] != ']' {
			text = text[1:]
			high = max(low, next())
		}
		for b := int(low); b <= int(high); b++ {
			members[b] = true
		}
	}
	return members, "", false
}
