package normalize_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/normalize"
)

func ExampleText() {
	text, changes := normalize.Text([]byte("“Wait…” — ＯＫ"), normalize.Options{Dash: "--"})
	fmt.Printf("%s\n%d changes, the first in %s\n", text, len(changes), changes[0].Family)
	// Output:
	// "Wait..." -- OK
	// 6 changes, the first in quotes
}

func ExampleFold() {
	text, _ := normalize.Fold([]byte("“a” – 1〜2 ✅"), codec.ShiftJIS.Has)
	fmt.Printf("%s\n", text)
	// Output: “a” - 1～2 ✅
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		text, want string
		options    normalize.Options
	}{
		{text: "“a” — b…\u00A0c\u200B Ａ\u3000‘d’\u00AD\u202E", want: `"a" - b... c A 'd'`},
		{text: "a\u200Db\u200C 中\u200D文 😀\u200D.", want: "ab 中文 😀."},
		{text: "—“ａ”", want: "-“a”", options: normalize.Options{Only: []normalize.Family{normalize.Dashes, normalize.FullWidth}}},
		{text: "a—b −1 x‑ray", want: "a--b -1 x-ray", options: normalize.Options{Dash: "--"}},
		{text: "\xFF—\U0010FE81", want: "\xFF-\U0010FE81"},
		{text: "שלום\u200F!\nleft\u200F", want: "שלום\u200F!\nleft"},
	} {
		if got, _ := normalize.Text([]byte(c.text), c.options); string(got) != c.want {
			t.Errorf("%+q gives %+q, want %+q", c.text, got, c.want)
		}
	}
}

func TestNeededCharactersStay(t *testing.T) {
	for _, text := range []string{
		"👩\u200D👩\u200D👧", "🏳\uFE0F\u200D🌈", "👩🏽\u200D⚕\uFE0F", "🙂\u200D↔\uFE0F", "1\uFE0F\u20E3",
		"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
		"می\u200Cخواهم", "ه\u200D ", "क्\u200Dष", "അവന്\u200D", "ශ්\u200Dරී", "ภาษา\u200Bไทย", "コーヒー",
	} {
		in := []byte(text)
		if got, changes := normalize.Text(in, normalize.Options{}); changes != nil || &got[0] != &in[0] {
			t.Errorf("%+q gives %+q", text, got)
		}
	}
}

func TestChangesGiveOriginalPositions(t *testing.T) {
	_, got := normalize.Text([]byte("中……\n\nab\u200B"), normalize.Options{})
	want := []normalize.Change{
		{Family: normalize.Ellipsis, Line: 1, Column: 2, From: '…', To: "..."},
		{Family: normalize.Ellipsis, Line: 1, Column: 3, From: '…', To: "..."},
		{Family: normalize.Invisible, Line: 3, Column: 3, From: '\u200B'},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFold(t *testing.T) {
	for e, c := range map[*codec.Encoding][2]string{
		codec.ShiftJIS:    {"〜−—·‖¥–\u00A0“", "～－―・∥￥- “"},
		codec.GBK:         {"・•—µ✓✔\uFE0F✗➜⇒™✅", "··—μ√√×→=>(TM)✅"},
		codec.Windows1252: {"−～，—μ→⟵✓™", "-~,—µ-><-v™"},
		codec.ASCII:       {"“é”\U0010FEE9", "\"é\"\U0010FEE9"},
	} {
		if got, _ := normalize.Fold([]byte(c[0]), e.Has); string(got) != c[1] {
			t.Errorf("%v: got %q, want %q", e, got, c[1])
		}
	}
}

func TestForEmoji(t *testing.T) {
	for emoji, want := range map[rune]string{'✅': "√", '❌': "×", '⚠': "!", '🎉': ""} {
		if got, ok := normalize.ForEmoji(emoji, codec.GBK.Has); got != want || ok != (want != "") {
			t.Errorf("%c: got %q, %v, want %q", emoji, got, ok, want)
		}
	}
}

func TestParseFamily(t *testing.T) {
	for _, f := range normalize.Families() {
		if got, err := normalize.ParseFamily(strings.ToUpper(f.String())); got != f || err != nil {
			t.Errorf("%v gives %v, %v", f, got, err)
		}
	}
	if _, err := normalize.ParseFamily("twin"); err == nil || !strings.Contains(err.Error(), "full-width") {
		t.Errorf("got %v", err)
	}
}

// FuzzText checks that the changes are all that changed.
func FuzzText(f *testing.F) {
	f.Add([]byte("“a” —\n👩\u200D👧\u200B\xFF…"))
	f.Fuzz(func(t *testing.T, text []byte) {
		got, changes := normalize.Text(text, normalize.Options{})
		lines := bytes.SplitAfter(bytes.Clone(text), []byte("\n"))
		for _, c := range slices.Backward(changes) {
			line, at := lines[c.Line-1], 0
			for range c.Column - 1 {
				_, size := utf8.DecodeRune(line[at:])
				at += size
			}
			rest, ok := bytes.CutPrefix(line[at:], []byte(string(c.From)))
			if !ok {
				t.Fatalf("%+v is not in %q", c, text)
			}
			lines[c.Line-1] = slices.Concat(line[:at], []byte(c.To), rest)
		}
		if want := bytes.Join(lines, nil); !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
