package docx_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// long returns a report with about that many paragraphs, whose runs are cut and formatted as Word leaves them.
func long(paragraphs int) []byte {
	r := rand.New(rand.NewPCG(1, 1))
	vocabulary := strings.Fields("the of and to shall party agreement any in under notice Vendor services, written (including terms) days. data")
	text := func(runs int) (xml string) {
		for range runs {
			words := fmt.Sprintf("w%dx ", r.IntN(paragraphs))
			for range 3 + r.IntN(8) {
				words += pick(r, vocabulary...) + " "
			}
			xml += x.R(words, `<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>`, pick(r, "", "", "", "", "", bold, italic), x.Val("sz", 22), x.Val("lang", "en-GB"))
		}
		return xml
	}
	blocks := []string{plain("Unique")}
	for range paragraphs / 29 {
		blocks = append(blocks, x.P(x.Props(x.Val("pStyle", "2"), x.InList(letters, 0)), text(1)))
		for range 14 {
			blocks = append(blocks, x.P(x.Props(`<w:spacing w:after="120"/>`, x.Val("jc", "both")), text(1+r.IntN(6))))
		}
		for range 5 {
			blocks = append(blocks, x.P(x.Props(x.InList(numbers, r.IntN(2))), text(2)))
		}
		row := func() string { return x.Row(x.P(text(1)), x.P(text(1)), x.P(text(1))) }
		blocks = append(blocks, x.Table(3, row(), row(), row()))
	}
	return doc(blocks...).Bytes()
}

// Each benchmark runs at two sizes, ten times apart, to show how time and memory grow.
func atSizes(b *testing.B, run func(b *testing.B, stored []byte)) {
	for _, paragraphs := range []int{1450, 14500} {
		b.Run(fmt.Sprint(paragraphs), func(b *testing.B) {
			b.ReportAllocs()
			run(b, long(paragraphs))
		})
	}
}

func BenchmarkRead(b *testing.B) {
	atSizes(b, func(b *testing.B, stored []byte) {
		for b.Loop() {
			open(b, stored, docx.TrackOff)
		}
	})
}

// A save includes reading the document.
func BenchmarkSave(b *testing.B) {
	for _, c := range []struct {
		name     string
		tracking docx.Tracking
		change   func(view string) string
	}{
		{"one word", docx.TrackOff, strings.NewReplacer("Unique", "Changed").Replace},
		{"everywhere", docx.TrackOff, strings.NewReplacer("Vendor", "Seller").Replace},
		{"everywhere, tracked", docx.TrackOn, strings.NewReplacer("Vendor", "Seller").Replace},
		{"reversed", docx.TrackOff, func(view string) string {
			blocks := strings.SplitAfter(view, "\n\n")
			slices.Reverse(blocks)
			return strings.Join(blocks, "")
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			atSizes(b, func(b *testing.B, stored []byte) {
				text := c.change(viewOf(b, stored))
				for b.Loop() {
					save(b, stored, text, c.tracking)
				}
			})
		})
	}
}

func BenchmarkNew(b *testing.B) {
	atSizes(b, func(b *testing.B, stored []byte) {
		text := open(b, stored, docx.TrackOff).Markdown()
		for b.Loop() {
			if _, err := docx.New(text, docx.Options{MaxChars: int64(len(text))}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
