package codec

import (
	"bytes"
	"cmp"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// strictReaders decode standard input by a label, and fail on a code that they lack.
var strictReaders = map[string]func(label string) *exec.Cmd{
	"iconv": func(label string) *exec.Cmd { return exec.Command("iconv", "-f", label, "-t", "utf-8") },
	"python": func(label string) *exec.Cmd {
		return exec.Command("python3", "-ISc", "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().decode(sys.argv[1]).encode())", label)
	},
}

func TestStrictReadersReadBackAllThatIsAccepted(t *testing.T) {
	// These are the labels that only one of the two has, or has in today's edition.
	only := map[string]string{"eucjp-ms": "iconv", "macintosh": "python", "x-mac-cyrillic": "python", "cp51932": "neither"}
	renamed := map[string]string{"ibm737": "cp737", "ibm1125": "cp1125", "windows-874": "cp874", "x-mac-cyrillic": "mac-cyrillic"}
	for _, s := range subsets() {
		if s.of.ReadOnly() || only[s.String()] == "neither" {
			continue
		}
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			if got := xmlLabels.read(s.String()).Subset; got != s {
				t.Fatalf("its label stands for %v", got)
			}
			f := Form{Encoding: s.of, Subset: Narrowest(s.of, s)}
			editor, text := f.Edit(nil), []byte("\n")
			for r := rune(utf8.RuneSelf); r < 0x30000; r++ {
				if editor.Can(r) {
					text = append(utf8.AppendRune(text, r), '\n')
				}
			}
			stored, label := mustEncode(t, f, string(text)), cmp.Or(renamed[s.String()], s.String())
			for name, reader := range strictReaders {
				if cmp.Or(only[s.String()], name) != name {
					continue
				}
				cmd := reader(label)
				cmd.Stdin = bytes.NewReader(stored)
				got, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v: %s", name, err, got[max(0, len(got)-200):])
				}
				if s.of == Windows1258 { // Python leaves the tone marks apart
					got, text = norm.NFC.Bytes(got), norm.NFC.Bytes(text)
				}
				equal(t, name, got, text)
			}
		})
	}
}

func TestSubsetLimitsOnlyWhatWouldBreakTheFile(t *testing.T) {
	for _, c := range []struct {
		e                 *Encoding
		label, old        string
		accepted, refused string
	}{
		{ShiftJIS, "Shift_JIS", "日本", "語ｱ∵", "①髙～"},
		{ShiftJIS, "Shift_JIS", "日～", "～", "①－"},
		{ShiftJIS, "Shift_JIS", "日①", "②髙～", ""},
		{ShiftJIS, "cp932", "日本", "①髙～", ""},
		{GBK, "GB2312", "中文", "字①", "喆國€"},
		{GBK, "GB2312", "中國", "喆", ""},
		{GBK, "gbk", "中文", "喆國—·", "€"},
		{GB18030, "gbk", "中文", "喆", "😀"},
		{EUCKR, "euc-kr", "한글", "가", "똠"},
		{EUCJP, "euc-jp", "日本", "鄧№", "①髙"},
		{Big5, "big5", "中文", "晴", "裏€"},
		{Windows1252, "iso-8859-1", "café", "ü", "€’"},
	} {
		f := Form{Encoding: c.e, Subset: Narrowest(c.e, xmlLabels.read(c.label).Subset)}
		// A long file is appended to without being read whole.
		for _, old := range []string{c.old, c.old + strings.Repeat("\n", 3*blockSize)} {
			stored := mustEncode(t, f.WithoutSubset(), old)
			for _, r := range c.accepted + c.refused {
				e, added := f.Edit(stored), []byte(string(r))
				_, spliceErr := e.Splice([]byte(old + string(r)))
				_, appendErr := mustMeasure(t, f, stored).Append(bytes.NewReader(stored), added)
				want := strings.ContainsRune(c.accepted, r)
				for _, err := range []error{e.Check(added), spliceErr, appendErr} {
					if (err == nil) != want || e.Can(r) != want || err != nil && (asError(t, err).Reason != OutsideLabel || asError(t, err).Char != r) {
						t.Errorf("%c after %s under %s: %v", r, c.old, c.label, err)
					}
				}
			}
		}
	}
}

func TestRefusalNamesALabelThatTheReaderKnows(t *testing.T) {
	for _, c := range []struct {
		syntax            Syntax
		label, text, want string
	}{
		{Python, "sjis", "①", "cp932"}, {XML, "sjis", "①", "windows-31j"}, {XML, "euc-kr", "똠", ""},
		{Modelines, "gb2312", "喆", "gbk"}, {Python, "gbk", "€", ""},
	} {
		charset := IconvCharset(c.label)
		_, err := Form{Encoding: charset.Encoding, Syntax: c.syntax, Subset: charset.Subset}.Encode([]byte(c.text))
		if got := asError(t, err).Wider; got != c.want {
			t.Errorf("%s under %s: %q, want %q", c.text, c.label, got, c.want)
		}
	}
}

func TestTheWebAndWindowsAreLenient(t *testing.T) {
	for name, text := range map[string]string{
		"a.html": `<?xml version="1.0" encoding="Shift_JIS"?><meta charset=Shift_JIS>`, "a.css": `@charset "Shift_JIS";`, "a.bat": "chcp 932",
	} {
		if got := Declared(SyntaxOf(name, nil), []byte(text)); got != (Charset{Encoding: ShiftJIS}) {
			t.Errorf("%s declares %v", name, got)
		}
	}
}
