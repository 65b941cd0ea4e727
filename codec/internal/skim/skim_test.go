package skim

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// sample returns usual pieces with, now and then, an odd one among them.
func sample(seed uint64, usual, odd []string) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	var text []byte
	for size := random.IntN(4 << random.IntN(13)); len(text) < size; {
		from := usual
		if random.IntN(size/4+1) == 0 {
			from = odd
		}
		text = append(text, from[random.IntN(len(from))]...)
	}
	return text
}

func TestLines(t *testing.T) {
	has := func(lead, trail byte) bool { return lead != 0xFF && trail >= '@' }
	set, taken := NewPairs(has), 0
	for seed := range uint64(4000) {
		notUTF8 := seed%2 == 0
		text := sample(seed, []string{"a", "\n", strings.Repeat(" ", 19), "\xB0\xA1", "\x81@"}, []string{"\xB0\n", "\xFF\xA1", "\né\n", "\n中文\n"})
		size, pairs := set.Lines(text, notUTF8)
		taken += size
		for line := range bytes.Lines(text[:size]) {
			before := pairs
			for i := 0; i < len(line); i++ {
				if line[i] >= utf8.RuneSelf {
					if i, pairs = i+1, pairs-1; !has(line[i-1], line[i]) {
						t.Fatalf("seed %d: took %q", seed, line)
					}
				}
			}
			if notUTF8 && pairs < before && utf8.Valid(line) {
				t.Fatalf("seed %d: took the UTF-8 %q", seed, line)
			}
		}
		if pairs != 0 {
			t.Fatalf("seed %d: the count is off by %d", seed, pairs)
		}
	}
	if taken < 100_000 {
		t.Errorf("took only %d bytes", taken)
	}
}
