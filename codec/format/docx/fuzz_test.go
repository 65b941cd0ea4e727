package docx_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// checkError fails for an error that is no refusal, or that stands for a panic.
func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil && (reasonOf(err) == "" || strings.HasPrefix(err.Error(), "internal error")) {
		t.Fatalf("%#v", err)
	}
}

// checkReadable holds any document that opens to the first law, and lets it take one more paragraph.
func checkReadable(t *testing.T, stored []byte) {
	d, err := docx.Open(stored, docx.Options{MaxBytes: 1 << 20})
	if checkError(t, err); err != nil {
		return
	}
	d.Summary()
	view := string(d.Markdown())
	if result, err := d.Apply([]byte(view + "\n")); err != nil || result.Changed {
		t.Fatalf("the view does not read back: %#v\n%q", err, view)
	}
	_, err = d.Apply([]byte(strings.ReplaceAll(view, "x", "yz") + "More\n"))
	checkError(t, err)
}

func FuzzPackage(f *testing.F) {
	f.Add(x.Text("a"))
	f.Add(x.Encrypted())
	f.Add(annotated().Bytes())
	f.Fuzz(checkReadable)
}

func FuzzParts(f *testing.F) {
	for seed := range uint64(8) {
		d := generate(seed, seed)
		f.Add(d.Body, d.Footnotes, d.Styles, d.Numbering)
	}
	f.Fuzz(func(t *testing.T, body, footnotes, styles, numbering string) {
		checkReadable(t, x.Document{Body: body, Footnotes: footnotes, Styles: styles, Numbering: numbering}.Bytes())
	})
}

// FuzzSave puts any text in the place of a part of a view.
func FuzzSave(f *testing.F) {
	for i, text := range []string{"", "**a** [b](c)", "\n\n- a\n  1. b\n\n", "\n| a | b |\n", "[^n]\n\n[^n]: c\n\n", "\n> q\n```\nc\n```\n"} {
		f.Add(uint8(i), uint16(40*i), uint8(9*i), text)
	}
	f.Fuzz(checkAnySave)
}

func TestAnyTypingIsStoredOrRefused(t *testing.T) {
	forEachSeed(t, func(t *testing.T, seed uint64, _ []byte) {
		r := rand.New(rand.NewPCG(seed, 6))
		for range 10 {
			text := ""
			for range r.IntN(5) {
				text += pick(r, awkward(r), "\n", "\n\n", " ", "  ", "word")
			}
			checkAnySave(t, uint8(seed), uint16(r.Uint32()), uint8(r.IntN(2)*r.IntN(100)), text)
		}
	})
}

func checkAnySave(t *testing.T, seed uint8, at uint16, removed uint8, typed string) {
	stored := generate(uint64(seed), 0).Bytes()
	view := viewOf(t, stored)
	start := int(at) % len(view)
	text := view[:start] + typed + view[min(start+int(removed), len(view)):]
	result, err := open(t, stored, []docx.Tracking{docx.TrackOff, docx.TrackOn}[at%2]).Apply([]byte(text))
	if checkError(t, err); result.Changed {
		checkValid(t, stored, result.Stored)
		checkReadable(t, result.Stored)
	}
}
