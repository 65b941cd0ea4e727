package docx_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
)

var (
	corpus  = flag.String("corpus", "", "make random edits to the .docx files in this `folder`")
	edits   = flag.Int("edits", 6, "the number of edits to each document of the corpus")
	results = flag.String("results", "", "write each edited document of the corpus, and the text that was saved, to this `folder`")
)

// TestCorpus holds real documents to the laws. It changes none of them.
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus FOLDER")
	}
	paths, err := filepath.Glob(filepath.Join(*corpus, "*.docx"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no documents: %v", err)
	}
	outcomes := map[string]int{}
	for i, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".docx")
		t.Run(name, func(t *testing.T) {
			stored, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := docx.Open(stored, docx.Options{}); err != nil {
				t.Skip(err)
			}
			checkSpellings(t, stored)
			editAtRandom(t, name, stored, uint64(i), outcomes)
		})
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Log(outcomes[outcome], outcome)
	}
}

func editAtRandom(t *testing.T, name string, stored []byte, seed uint64, outcomes map[string]int) {
	kinds, left, view := mutations(), *edits, viewOf(t, stored)
	for _, i := range rand.New(rand.NewPCG(seed, 5)).Perm(len(kinds)) {
		m := newMutator(t, stored, seed<<8+uint64(i))
		if !kinds[i].apply(m) || m.written() == view {
			continue
		}
		t.Run(kinds[i].name, func(t *testing.T) {
			tr := try(t, stored, m.written())
			for j, result := range []docx.Result{tr.plain, tr.tracked} {
				way := []string{"untracked", "tracked"}[j]
				if outcomes[way+": "+string(cmp.Or(reasonOf(tr.errs[j]), "stored"))]++; tr.errs[j] != nil {
					t.Logf("%s, refused: %v", way, tr.errs[j])
				} else if *results != "" {
					base := filepath.Join(*results, fmt.Sprintf("%s.%02d.%s", name, i, way))
					if err := cmp.Or(os.WriteFile(base+".docx", result.Stored, 0o666), os.WriteFile(base+".md", []byte(tr.text), 0o666)); err != nil {
						t.Fatal(err)
					}
				}
			}
		})
		if left--; left == 0 {
			return
		}
	}
}
