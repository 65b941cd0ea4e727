package codec

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func mustSplice(t *testing.T, f Form, stored, text string) []byte {
	t.Helper()
	out, err := f.Edit([]byte(stored)).Splice([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Shift_JIS has two codes for 髙.
const necTaka, ibmTaka = "\xEE\xE0", "\xFB\xFC"

func TestSplice(t *testing.T) {
	for _, c := range []struct{ name, form, stored, text, want string }{
		{"edits around a duplicate", "sjis", "1" + necTaka + "2" + ibmTaka + "3" + necTaka + "4", "a髙b髙c髙d", "a" + necTaka + "b" + ibmTaka + "c" + necTaka + "d"},
		{"new text beside one", "sjis", "name " + necTaka + ";", "髙 name 髙;", necTaka + " name " + necTaka + ";"},
		{"swapped words", "sjis", necTaka + " and some more", "and some more 髙", "and some more " + necTaka},
		{"moved and edited line", "sjis", necTaka + "=1\nb\nc\n", "b\nc\n髙=2\n", "b\nc\n" + necTaka + "=2\n"},
		{"moved lines", "sjis,crlf", "a\r\nb\nc\r\r\n", "c\r\nb\na\n", "c\r\r\nb\na\r\n"},
		{"edited line with two CRs", "gbk,crlf", "a=1\r\r\nb\r\n", "a=2\r\nb\n", "a=2\r\r\nb\r\n"},
		{"CR deleted", "gbk,crlf", "a\r\r\n", "a\n", "a\r\n"},
		{"line among LF lines", "gbk,crlf", "a\r\nb\nc\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\nc\n"},
		{"first line", "gbk,crlf", "a\nb\r\n", "new\na\nb\n", "new\na\nb\r\n"},
		{"edited and added", "gbk,crlf", "a\r\nb=1\nc\r\n", "a\nb=2\nnew\nc\n", "a\r\nb=2\nnew\nc\r\n"},
		{"one of equal lines", "gbk,crlf", "1\n}\n}\r\n}\n1\n", "2\n};\n}\n}\n2\n", "2\n};\n}\r\n}\n2\n"},
		{"joined lines", "gbk,crlf", "a long line\r\nend\n", "a long line end\n", "a long line end\n"},
		{"split line", "gbk,crlf", "a\r\nbb cc\n", "a\nbb\ncc\n", "a\r\nbb\ncc\n"},
		{"last line ended", "gbk,crlf", "a\r\nb", "a\nb\n", "a\r\nb\r\n"},
		{"written CRLF", "gbk,crlf", "a\r\nb\n", "a\r\nb\r\nc\r\n", "a\r\nb\nc\n"},
		{"written CRLF in LF", "gbk,lf", "a\n", "a\r\nb\r\n", "a\nb\n"},
		{"written CRLF in CR", "gbk,cr", "a\r", "a\nb\r\nc\n", "a\rb\rc\r"},
		{"written CRLF kept", "gbk", "a\n", "a\r\nb\n", "a\r\nb\n"},
		{"written BOM", "utf8bom", "\uFEFFa", "\uFEFFb", "\uFEFFb"},
		{"written BOM dropped", "gbk", "a", "\uFEFFb", "b"},
		{"written BOM in plain", "utf8", "a", "\uFEFFb", "\uFEFFb"},
		{"second BOM", "utf8bom", "\uFEFF\uFEFFa", "\uFEFFb", "\uFEFF\uFEFFb"},
		{"missing BOM", "utf8bom", "a", "b", "b"},
		{"first text", "utf-16,crlf", "", "a\n", "\xFF\xFEa\x00\r\x00\n\x00"},
		{"emptied", "utf-16", "\xFF\xFEa\x00", "", "\xFF\xFE"},
		{"looks like a BOM", "latin1", "a", "ÿþa", "\xFF\xFEa"},
		{"odd last byte", "utf-16le", "a\x00z", "b" + escaped("z"), "b\x00z"},
		{"accent added", "hkscs", "\x88\x66\xFA\xBD", "Ê\u0304包", "\x88\x62\xFA\xBD"},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, "stored", mustSplice(t, mustForm(t, c.form), c.stored, c.text), []byte(c.want))
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ form, stored, text, want string }{
		{"gbk,crlf", "a\r\nb\n", "\uFEFFx\n中✅\n", `2:2: gbk has no "✅" (U+2705)`},
		{"gbk", "a", "a\xD6\xD0", "1:2: the text is not UTF-8 (byte D6)"},
		{"gbk", "\xD6 A", escaped("\xD6") + "A", "1:1: in gbk the text would read back differently"},
		{"gbk", "", "a" + escaped("\xD6\xD0"), "1:2: in gbk the text would read back differently"},
		{"latin1", "", escaped("A"), "1:1: in iso-8859-1 the text would read back differently"},
		{"utf-16le", "a\x00z", "a" + escaped("z") + "b", "1:2: in utf-16le the text would read back differently"},
		{"jis", "\x1B$BF|\x1B(B", "日x", "1:2: iso-2022-jp can be read but not written"},
	} {
		_, err := mustForm(t, c.form).Edit([]byte(c.stored)).Splice([]byte(c.text))
		if got := asError(t, err).Error(); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCheckAllowsForTheCutsBetweenPieces(t *testing.T) {
	e := Form{Encoding: Big5HKSCS}.Edit(nil)
	for piece, ok := range map[string]bool{"\uFEFFa": true, "\u0304a": true, "Ê\u0304": true, escaped("\xFF"): true, "a\uFEFF": false, "a\u0304": false, "\xE4": false} {
		if err := e.Check([]byte(piece)); (err == nil) != ok {
			t.Errorf("%q: %v", piece, err)
		}
	}
}

// irregularLines returns distinct Shift_JIS lines with random codes and endings,
// and now and then a blank one.
func irregularLines(d dice, n int, blanks bool) []string {
	lines := make([]string, n)
	for i := range lines {
		if !blanks || d.IntN(3) > 0 {
			lines[i] = fmt.Sprintf("old %s%s %x;", pick(d, []string{necTaka, ibmTaka}), pick(d, []string{necTaka, ibmTaka, "\xFF"}), d.Uint64())
		}
		lines[i] += pick(d, []string{"\n", "\r\n", "\r\r\n"})
	}
	return lines
}

// checkRewrite asserts that saving the view of want over stored gives want.
func checkRewrite(t *testing.T, stored, want []string) {
	t.Helper()
	f, wanted := Form{Encoding: ShiftJIS, EOL: CRLF}, []byte(strings.Join(want, ""))
	equal(t, "stored", mustSplice(t, f, strings.Join(stored, ""), string(f.Decode(wanted))), wanted)
}

func TestShuffledLinesKeepTheirBytes(t *testing.T) {
	for _, n := range []int{2, 10, 1000, 100_000} {
		d := newDice(n)
		lines := irregularLines(d, n, false)
		shuffled := slices.Clone(lines)
		d.Shuffle(n, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		checkRewrite(t, lines, shuffled)
	}
}

func TestEditingEveryLineAndDeletingSomeKeepsTheRest(t *testing.T) {
	for seed, n := range append(slices.Repeat([]int{8, 20, 100}, 200), 3000, 30_000, 50_000) {
		d := newDice(seed)
		lines := irregularLines(d, n, true)
		from, to := n/4, n/2
		for _, i := range []int{from - 1, from, to - 1, to} { // at a blank line the cut would be ambiguous
			lines[i] = irregularLines(d, 1, false)[0]
		}
		edited := slices.Delete(slices.Clone(lines), from, to)
		for i, line := range edited {
			edited[i] = strings.Replace(line, "old", "newer", 1)
		}
		checkRewrite(t, lines, edited)
	}
}

func TestManyEditsInOneLongLine(t *testing.T) {
	parts := irregularLines(newDice(1), 100_000, false)
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, "\r\n")
	}
	for _, step := range []int{1, 1000, len(parts)} {
		edited := slices.Clone(parts)
		for i := step / 2; i < len(edited); i += step {
			edited[i] = strings.Replace(edited[i], "old", "newer", 1)
		}
		checkRewrite(t, parts, edited)
	}
}

func FuzzAlign(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps over"), []byte("a quick fox jumped over the"), uint8(3))
	f.Fuzz(func(t *testing.T, a, b []byte, maxEdits uint8) {
		x, y := bytes.Runes(a), bytes.Runes(b)
		var end run
		(&aligner{maxEdits: int(maxEdits) + 1, gramSizes: []int{3, 2}}).align(x, y, func(i, j, n int) {
			if i < end.i || j < end.j || !slices.Equal(x[i:i+n], y[j:j+n]) {
				t.Fatalf("bad run %d, %d, %d after %+v", i, j, n, end)
			}
			end = run{i: i + n, j: j + n}
		})
	})
}
