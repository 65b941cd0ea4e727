package docx_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

var seeds = flag.Int("seeds", 10, "test each law on this many generated documents")

const author = "Tester"

func options(tracking docx.Tracking) docx.Options {
	return docx.Options{Tracking: tracking, Author: author, Now: func() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) }}
}

func open(t testing.TB, stored []byte, tracking docx.Tracking) *docx.Document {
	t.Helper()
	d, err := docx.Open(stored, options(tracking))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func viewOf(t testing.TB, stored []byte) string {
	t.Helper()
	return string(open(t, stored, docx.TrackOff).Markdown())
}

func save(t testing.TB, stored []byte, text string, tracking docx.Tracking) []byte {
	t.Helper()
	result, err := open(t, stored, tracking).Apply([]byte(text))
	if err != nil {
		t.Fatalf("refused: %#v\n%s", err, difference(viewOf(t, stored), text))
	}
	return result.Stored
}

func reasonOf(err error) docx.Reason {
	if bad, ok := errors.AsType[*docx.Error](err); ok {
		return bad.Reason
	}
	return ""
}

// difference shows the lines from the first to the last that differ.
func difference(old, edited string) string {
	a, b := strings.Split(old, "\n"), strings.Split(edited, "\n")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return fmt.Sprintf("- %.1200s\n+ %.1200s", strings.Join(a, "\n- "), strings.Join(b, "\n+ "))
}

func forEachSeed(t *testing.T, test func(t *testing.T, seed uint64, stored []byte)) {
	t.Parallel()
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed, generate(seed, seed).Bytes()) })
	}
}

func TestLawSavingTheViewChangesNothing(t *testing.T) {
	forEachSeed(t, func(t *testing.T, _ uint64, stored []byte) { checkSpellings(t, stored) })
}

func checkSpellings(t *testing.T, stored []byte) {
	view := viewOf(t, stored)
	// Only the end of a line of plain words is certain not to be in code or in a table.
	wrapped := regexp.MustCompile(`(?m)^(w\d+x) (w\d+x)`).ReplaceAllString(view, "$1\n$2")
	if strings.Contains(view, "```\n") {
		wrapped = view
	}
	spellings := map[string]string{
		"as it is": view, "CRLF": strings.ReplaceAll(view, "\n", "\r\n"), "BOM": "\uFEFF" + view, "no last newline": strings.TrimRight(view, "\n"),
		"wrapped": wrapped, "padded": regexp.MustCompile(`(?m)^\| --- `).ReplaceAllString(view, "|:-------- "),
	}
	for name, text := range spellings {
		for _, tracking := range []docx.Tracking{docx.TrackOff, docx.TrackOn} {
			if result, err := open(t, stored, tracking).Apply([]byte(text)); err != nil || result.Changed || !bytes.Equal(result.Stored, stored) {
				t.Errorf("%s: changed: %v, error: %#v", name, result.Changed, err)
			}
		}
	}
}

var (
	computed = regexp.MustCompile(`⟦#[^⟧]*⟧ ?|(⟦\w+) [^⟧]*|(\[\^)\w+|(\(#)[0-9a-f]{4}[-\d]*`)
	leads    = regexp.MustCompile(`(?m)^[> ]*(- |\d+\. )?`)
	// The definitions before a list that starts two levels deep are written after it.
	deepList = regexp.MustCompile(`\n>? ?\n>? {4,}(-|\d+\.) `)
	margins  = regexp.MustCompile(`(?m)^> ⟦(header|footer) \d+⟧\n(>.*\n)*`)
	fillers  = regexp.MustCompile("(?m)^(```+|⟦(header|footer)⟧)?\n")
)

// essence leaves out of a view what a save may compute anew: numbers, labels, ids, and where fenced blocks meet.
func essence(view string) string {
	view = leads.ReplaceAllString(computed.ReplaceAllString(view, "$1$2$3"), "")
	return fillers.ReplaceAllString(strings.ReplaceAll(view, `\`, ""), "")
}

// essences also leaves out the headers and footers if one has lost all its text, since its pictures then do not show.
func essences(view, written string) (_, _ string) {
	if len(margins.FindAllString(view, -1)) < len(margins.FindAllString(written, -1)) {
		view, written = margins.ReplaceAllString(view, ""), margins.ReplaceAllString(written, "")
	}
	return essence(view), essence(written)
}

func sameLines(a, b string, inAnyOrder bool) bool {
	return a == b || inAnyOrder && slices.Equal(slices.Sorted(strings.Lines(a)), slices.Sorted(strings.Lines(b)))
}

// A trial is an edit, with what came of it untracked and tracked.
type trial struct {
	text           string
	plain, tracked docx.Result
	errs           [2]error
}

// try saves a text in both ways, and checks all that holds for any save.
func try(t *testing.T, stored []byte, text string) (tr trial) {
	t.Helper()
	original, failed := bytes.Clone(stored), t.Failed()
	tr.text = text
	for i, result := range []*docx.Result{&tr.plain, &tr.tracked} {
		d := open(t, stored, []docx.Tracking{docx.TrackOff, docx.TrackOn}[i])
		if *result, tr.errs[i] = d.Apply([]byte(text)); reasonOf(tr.errs[i]) == docx.Unfaithful {
			t.Errorf("tracked=%v: %#v", i == 1, tr.errs[i])
		}
		if tr.errs[i] != nil {
			continue
		}
		if got, want := essences(viewOf(t, result.Stored), text); !sameLines(got, want, deepList.MatchString(text)) {
			t.Errorf("tracked=%v: the view is not what was written:\n%s", i == 1, difference(want, got))
		}
		checkValid(t, stored, result.Stored)
	}
	if !bytes.Equal(stored, original) {
		t.Error("the bytes that were opened have changed")
	}
	checkTracked(t, stored, tr)
	if t.Failed() && !failed {
		t.Logf("the edit:\n%s", difference(viewOf(t, stored), text))
	}
	return tr
}

func checkTracked(t *testing.T, stored []byte, tr trial) {
	t.Helper()
	if tr.errs[1] != nil {
		return
	}
	compare := func(what string, a, b []byte, judge func(*element) verdict) {
		if want, got := resolved(t, a, judge), resolved(t, b, judge); !slices.Equal(want, got) {
			t.Errorf("%s:\n%s", what, difference(strings.Join(want, "\n"), strings.Join(got, "\n")))
		}
	}
	compare("rejecting the revisions does not give the old document", stored, tr.tracked.Stored, func(revision *element) verdict {
		if revision.attrs["author"] == author {
			return reject
		}
		return leave
	})
	if tr.errs[0] == nil {
		compare("accepting the revisions does not give the untracked save", tr.plain.Stored, tr.tracked.Stored, func(*element) verdict { return accept })
	}
}

// This is three laws: the view shows what was written, revisions can be accepted and rejected, and results are valid.
func TestLawsOfEveryEdit(t *testing.T) {
	t.Parallel()
	for _, kind := range mutations() {
		t.Run(kind.name, func(t *testing.T) {
			tried, refused := 0, 0
			for seed := range uint64(*seeds) {
				stored := generate(seed, seed).Bytes()
				if m := newMutator(t, stored, seed); kind.apply(m) {
					t.Run(fmt.Sprint(seed), func(t *testing.T) {
						if tried++; try(t, stored, m.written()).errs[0] != nil {
							refused++
						}
					})
				}
			}
			if 3*refused > tried {
				t.Errorf("%d of %d edits were refused", refused, tried)
			}
		})
	}
}

func TestLawsOfSeveralEditsAtOnce(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		m := newMutator(t, stored, seed)
		for range 2 + seed%5 {
			pick(m.r, mutations()...).apply(m)
			m.written()
		}
		try(t, stored, m.written())
	})
}

func TestLawRevisionsOfManySavesCanBeRejected(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		for round := range uint64(5) {
			m := newMutator(t, stored, seed+round<<32)
			pick(m.r, mutations()...).apply(m)
			if tr := try(t, stored, m.written()); tr.errs[1] == nil {
				stored = tr.tracked.Stored
			}
		}
	})
}

func TestLawTypedTextReadsBackExactly(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		view, old := viewOf(t, stored), uniqueWord(t, stored, seed)
		typed := "a “b” – c\u00A0d\te 5 * 3 < 20 & x_y ~1 汉字 z"
		if text := strings.Replace(view, old, typed, 1); viewOf(t, save(t, stored, text, docx.TrackOff)) != text && !strings.ContainsAny(view, `\`) {
			t.Error(difference(text, viewOf(t, save(t, stored, text, docx.TrackOff))))
		}
	})
}

func uniqueWord(t *testing.T, stored []byte, seed uint64) string {
	words := regexp.MustCompile(`\bw\d+x\b`).FindAllString(viewOf(t, stored), -1)
	return pick(rand.New(rand.NewPCG(seed, 4)), words...)
}

func TestLawOneWordChangesOneParagraph(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		old := uniqueWord(t, stored, seed)
		result := save(t, stored, strings.Replace(viewOf(t, stored), old, "Seller", 1), docx.TrackOff)
		before, after, changed := unzip(t, stored), unzip(t, result), 0
		if len(before) != len(after) {
			t.Fatalf("%d entries became %d", len(before), len(after))
		}
		for i, f := range before {
			if f != after[i] {
				changed++
				checkOneWord(t, partsOf(t, stored)[f.Name], partsOf(t, result)[f.Name], old, "Seller")
			}
		}
		if changed != 1 {
			t.Errorf("%d parts have changed", changed)
		}
	})
}

func checkOneWord(t *testing.T, before, after *element, old, word string) {
	expected, edited := before.raw, paragraphsIn(after)
	for i, p := range paragraphsIn(before) {
		lead, _, found := strings.Cut(p.text(), old)
		if !found {
			continue
		}
		at, model := len([]rune(lead)), p.chars[len([]rune(lead))]
		p.chars = slices.Delete(p.chars, at, at+len(old))
		for j, r := range word {
			p.chars = slices.Insert(p.chars, at+j, char{r, model.properties})
		}
		if p.String() != edited[i].String() {
			t.Errorf("the paragraph is\n%s, want\n%s", edited[i], p)
		}
		expected = strings.Replace(expected, p.raw, edited[i].raw, 1)
	}
	if expected != after.raw {
		t.Error("bytes outside the paragraph have changed")
	}
}

// One line that did not read back would stop every save of its document.
func TestLawsHoldForAnyBlocksInNotesBoxesAndCells(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, _ []byte) {
		stored := generateNested(seed, seed, 2).Bytes()
		text := strings.Replace(viewOf(t, stored), uniqueWord(t, stored, seed), "Seller", 1)
		if got := viewOf(t, save(t, stored, text, docx.TrackOff)); essence(got) != essence(text) {
			t.Error(difference(text, got))
		}
	})
}

func TestLawAllTextShows(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		view, all := viewOf(t, stored), partsOf(t, stored)
		for _, name := range all.stories() {
			for _, p := range paragraphsIn(all[name], "del") {
				if !showsInOrder(view, p.text()) {
					t.Errorf("the view lacks %q:\n%s", p.text(), view)
				}
			}
		}
		if recut := viewOf(t, generate(seed, seed+1).Bytes()); recut != view {
			t.Errorf("other runs give another view:\n%s", difference(view, recut))
		}
		if renamed := viewOf(t, rewritten(generate(seed, seed), otherPrefix)); renamed != view {
			t.Errorf("another prefix gives another view:\n%s", difference(view, renamed))
		}
	})
}

// showsInOrder reports whether one line of a view has all letters and digits of a text, in order.
func showsInOrder(view, text string) bool {
	return slices.ContainsFunc(strings.Split(view, "\n"), func(line string) (found bool) {
		for _, r := range text {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				if _, line, found = strings.Cut(line, string(r)); !found {
					return false
				}
			}
		}
		return true
	})
}

func otherPrefix(content string) string {
	return strings.NewReplacer("<w:", "<ns0:", "</w:", "</ns0:", " w:", " ns0:", "xmlns:w=", "xmlns:ns0=").Replace(content)
}

// rewritten returns a document with a change made to each XML part.
func rewritten(d x.Document, change func(string) string) []byte {
	files := d.Files()
	for i, f := range files {
		if strings.HasPrefix(f.Content, "<") {
			files[i].Content = change(f.Content)
		}
	}
	return x.Zip(files...)
}

// The commands' and the mount's tests show that undo restores a save.
func TestLawOneTextGivesOneDocument(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, stored []byte) {
		m := newMutator(t, stored, seed)
		for range 3 {
			pick(m.r, mutations()...).apply(m)
			m.written()
		}
		text, d := m.written(), open(t, stored, pick(m.r, docx.TrackOff, docx.TrackOn))
		first, firstErr := d.Apply([]byte(text))
		if _, err := d.Apply([]byte(text + "⟦object 0000⟧\n")); err == nil {
			t.Error("an invented placeholder was stored")
		}
		for _, again := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if result, err := d.Apply([]byte(again)); !bytes.Equal(result.Stored, first.Stored) || reasonOf(err) != reasonOf(firstErr) {
				t.Errorf("a second save gives another result: %v, %v", firstErr, err)
			}
		}
	})
}
