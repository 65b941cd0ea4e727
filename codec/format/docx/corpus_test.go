package docx_test

import (
	"bytes"
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
)

var (
	corpus = flag.String("corpus", "", "make random edits to copies of the .docx files in this `folder`")
	edits  = flag.Int("edits", 6, "the number of edits to each document of the corpus")
	peers  = flag.Bool("peers", false, "let LibreOffice and pandoc read the edited corpus")
)

// A tally counts outcomes.
type tally map[string]int

// TestCorpus holds real documents to the laws.
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus FOLDER")
	}
	paths, err := filepath.Glob(filepath.Join(*corpus, "*.docx"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no documents: %v", err)
	}
	counts, dir := tally{}, t.TempDir()
	var results []string
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			stored := readFile(t, path)
			if _, err := docx.Open(stored, docx.Options{}); err != nil {
				t.Skip(err)
			}
			checkSpellings(t, stored)
			if result := counts.editAtRandom(t, stored, uint64(i)); !bytes.Equal(result, stored) {
				results = append(results, filepath.Join(dir, filepath.Base(path)))
				if err := os.WriteFile(results[len(results)-1], result, 0o666); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
	if *peers {
		counts.askLibreOffice(t, results)
		counts.askPandoc(t, results)
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Log(counts[outcome], outcome)
	}
}

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// editAtRandom tries edits of different kinds in both ways. It keeps the first half untracked, and the rest tracked.
func (counts tally) editAtRandom(t *testing.T, stored []byte, seed uint64) []byte {
	kinds, done := mutations(), 0
	for _, i := range rand.New(rand.NewPCG(seed, 5)).Perm(len(kinds)) {
		m := newMutator(t, stored, seed<<8+uint64(i))
		if m.words = 1000 * i; !kinds[i].apply(m) || m.written() == viewOf(t, stored) {
			continue
		}
		t.Run(kinds[i].name, func(t *testing.T) {
			tr := try(t, stored, m.written())
			for j, way := range []string{"untracked", "tracked"} {
				if counts[way+": "+string(cmp.Or(reasonOf(tr.errs[j]), "stored"))]++; tr.errs[j] != nil {
					t.Logf("%s, refused: %v", way, tr.errs[j])
				}
			}
			if kept := []docx.Result{tr.plain, tr.tracked}[2*done / *edits]; kept.Changed {
				stored = kept.Stored
			}
		})
		if done++; done == *edits {
			break
		}
	}
	return stored
}

func originalOf(result string) string { return filepath.Join(*corpus, filepath.Base(result)) }

func (counts tally) askLibreOffice(t *testing.T, results []string) {
	profile := "-env:UserInstallation=file://" + t.TempDir()
	opens := func(paths ...string) func(string) bool {
		out := t.TempDir()
		for batch := range slices.Chunk(paths, 100) { // it stops after some 250 files
			_ = exec.Command("soffice", append([]string{profile, "--headless", "--convert-to", "txt", "--outdir", out}, batch...)...).Run() // its files tell
		}
		return func(path string) bool {
			_, err := os.Stat(filepath.Join(out, strings.TrimSuffix(filepath.Base(path), "docx")+"txt"))
			return err == nil
		}
	}
	opened := opens(results...)
	for _, path := range results {
		switch {
		case opened(path) || opens(path)(path): // one that crashes it takes the rest of the batch along
			counts["LibreOffice opens it"]++
		case opens(originalOf(path))(path):
			t.Errorf("LibreOffice opens %s only before the edits", filepath.Base(path))
		default:
			counts["LibreOffice does not open the original"]++
		}
	}
}

func (counts tally) askPandoc(t *testing.T, results []string) {
	for _, path := range results {
		read, err := exec.Command("pandoc", "--to=json", path).Output()
		if err != nil {
			if counts["pandoc does not read the original"]++; exec.Command("pandoc", "--to=json", originalOf(path)).Run() == nil {
				t.Errorf("pandoc reads %s only before the edits", filepath.Base(path))
			}
			continue
		}
		counts["pandoc reads it"]++
		for _, b := range open(t, readFile(t, path), docx.TrackOff).Summary().Blocks {
			if b.In != "" && !strings.HasPrefix(b.In, "[^") || strings.HasPrefix(b.In, "[^c") { // it leaves out boxes, headers and comments
				continue
			}
			for _, word := range regexp.MustCompile(`Zq\d+z`).FindAllString(b.Text+strings.Join(slices.Concat(b.Rows...), " "), -1) {
				if bytes.Contains(read, []byte(word)) {
					counts["pandoc shows a new word"]++
				} else {
					counts["pandoc lacks a new word"]++
					t.Logf("pandoc lacks %s of %s, in a %s of the style %q", word, filepath.Base(path), b.Type, b.Style)
				}
			}
		}
	}
}
