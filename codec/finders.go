package codec

import (
	"bytes"
	"regexp"
	"sync"
)

// A finder returns where text has the labels of one kind of declaration, in order.
//
// Every file is searched, and a regular expression costs far more than decoding
// does. So each finder narrows the text down first, by place and by a fixed word.
type finder func(text []byte) []span

// matching finds the group that takes part in the first match of a pattern.
func matching(pattern string) finder {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text []byte) []span {
		m := compiled().FindSubmatchIndex(text)
		for i := 2; i < len(m); i += 2 {
			if m[i] >= 0 {
				return []span{{m[i], m[i+1]}}
			}
		}
		return nil
	}
}

// within searches a part of text, and gives offsets in the whole.
func (find finder) within(text []byte, part span) []span {
	found := find(part.of(text))
	for i := range found {
		found[i] = found[i].moved(part.lo)
	}
	return found
}

// inLines matches a pattern against each line that has a word, in any case.
func inLines(word, pattern string) finder {
	find := matching(pattern)
	return func(text []byte) (found []span) {
		for at := 0; ; {
			n := indexFold(text[at:], word)
			if n < 0 {
				return found
			}
			line := span{lineStart(text[:at+n]), at + n + firstLineLen(text[at+n:])}
			found, at = append(found, find.within(text, line)...), line.hi
		}
	}
}

// inFirstLines matches a pattern against the first n lines together, if they have a word.
func inFirstLines(n int, word, pattern string) finder {
	find := matching(pattern)
	return firstLines(n, func(text []byte) []span {
		if indexFold(text, word) < 0 {
			return nil
		}
		return find(text)
	})
}

// inOpeningTag matches a pattern against a <?...?> with which the text may open.
func inOpeningTag(pattern string) finder {
	find := matching(pattern)
	return func(text []byte) []span {
		if end := bytes.IndexByte(text, '>'); end > 0 && text[end-1] == '?' {
			return find(text[:end])
		}
		return nil
	}
}

// inDirectives matches a pattern against each <%@ ... %> outside <%-- comments --%>.
func inDirectives(pattern string) finder {
	find := matching(pattern)
	return func(text []byte) (found []span) {
		for c := (cursor{text: text}); c.skipPast("<%"); {
			if c.take("--") {
				c.skipPast("--%>")
				continue
			}
			c.skipAny(spaces)
			start, isDirective := c.at, c.peek() == '@'
			if c.skipPast("%>") && isDirective {
				found = append(found, find.within(text, span{start, c.at})...)
			}
		}
		return found
	}
}

func firstLines(n int, find finder) finder {
	return func(text []byte) []span { return find(text[:firstLinesLen(text, n)]) }
}

func firstLinesLen(text []byte, n int) (end int) {
	for range n {
		end += firstLineLen(text[end:])
	}
	return end
}

func lastLines(n int, find finder) finder {
	return func(text []byte) []span {
		start := len(text)
		for range n {
			start = lineStart(text[:max(0, start-1)])
		}
		return find.within(text, span{start, len(text)})
	}
}

// after searches what follows a heading.
func after(heading string, find finder) finder {
	return func(text []byte) []span {
		at := indexFold(text, heading)
		if at < 0 {
			return nil
		}
		return find.within(text, span{at, len(text)})
	}
}

func first(find finder) finder {
	return func(text []byte) []span {
		found := find(text)
		return found[:min(1, len(found))]
	}
}

// indexFold is [bytes.Index] for an ASCII word, in any case.
func indexFold(text []byte, word string) int {
	const caseBit = 0x20
	last := len(word) - 1
	head, tail := uint64(word[0]|caseBit)*eachByte, uint64(word[last]|caseBit)*eachByte
	for i := 0; i+last < len(text); i++ {
		if i+last+wordSize <= len(text) {
			// Go to the next place where both the first letter and the last agree.
			both := zeroBytes((load(text, i) | caseBit*eachByte ^ head) | (load(text, i+last) | caseBit*eachByte ^ tail))
			if i += min(unmarked(both), wordSize-1); both == 0 {
				continue
			}
		}
		if hasPrefixFold(text[i:], word) {
			return i
		}
	}
	return -1
}

func hasPrefixFold(text []byte, word string) bool {
	return len(text) >= len(word) && bytes.EqualFold(text[:len(word)], []byte(word))
}
