package align

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
)

func sequences(old, edited []string) *Sequences {
	items := func(texts []string) (list []Item) {
		for _, text := range texts {
			list = append(list, Item{Key: text, Weight: 1})
		}
		return list
	}
	words := func(texts []string) func(int) Words {
		return func(i int) Words { return WordsOf([]markdown.Block{{Spans: []markdown.Span{{Text: texts[i]}}}}) }
	}
	return &Sequences{
		Old: items(old), New: items(edited), OldWords: words(old), NewWords: words(edited),
		CanPair: func(Pair, bool) bool { return true }, CanRegroup: func(Pair) bool { return true },
	}
}

func TestGroups(t *testing.T) {
	stays := func(old, edited int) Group { return Group{Pair{old, edited}, 1, 1, false} }
	for _, c := range []struct {
		old, edited string
		want        []Group
	}{
		{"a|a|a", "a|b|a", []Group{stays(0, 0), stays(1, 1), stays(2, 2)}},
		{"a b c", "x|a b d|y", []Group{stays(0, 1)}},
		{"a b c d|e|f", "e|f|a b x y", []Group{stays(1, 0), stays(2, 1), {Pair{0, 2}, 1, 1, true}}},
		{"a b c d", "a|b c d", []Group{{Pair{0, 0}, 1, 2, false}}},
		{"一二|三四", "一二三四", []Group{{Pair{0, 0}, 2, 1, false}}},
	} {
		if got := sequences(strings.Split(c.old, "|"), strings.Split(c.edited, "|")).Groups(); !slices.Equal(got, c.want) {
			t.Errorf("%s to %s: got %v", c.old, c.edited, got)
		}
	}
}

// Long sequences take the paths that do not try every pair.
func TestEveryEqualItemOfALongSequenceIsFound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, distinct := range []int{3, 100_000} {
		var old, edited []string
		for range 3000 {
			if old = append(old, strconv.Itoa(r.IntN(distinct))); r.IntN(10) > 0 {
				edited = append(edited, old[len(old)-1])
			}
		}
		groups := sequences(old, edited).Groups()
		for i, g := range groups {
			if old[g.Old] != edited[g.New] || g.New != i {
				t.Fatalf("group %d is %v", i, g)
			}
		}
		if len(groups) != len(edited) {
			t.Errorf("%d of %d items are found", len(groups), len(edited))
		}
	}
}
