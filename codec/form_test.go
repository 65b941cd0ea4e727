package codec

import (
	"strings"
	"testing"
)

func TestLookup(t *testing.T) {
	for e, names := range map[*Encoding]string{
		GBK: "GBK cp936 MS936 936 gb2312 x-gbk", ShiftJIS: "sjis Shift-JIS windows-31j x-sjis CP932", EUCKR: "euc_kr cp949 ks_c_5601-1987",
		Big5: "cp950", Big5HKSCS: "big5hkscs", ISO8859_1: "latin1 latin_1 iso8859_1 ISO-8859-1", ISO8859_15: "iso8859_15",
		Windows1252: "cp1252 win1252", IBM866: "cp866", MacCyrillic: "mac_cyrillic", UTF16BE: "utf_16_be", ISO2022JP: "iso2022_jp",
	} {
		for name := range strings.FieldsSeq(names) {
			if got, err := Lookup(name); got != e {
				t.Errorf("%s gives %v, %v", name, got, err)
			}
		}
	}
	for _, e := range All() {
		for _, name := range append(e.names(), scriptLabels.spell(e)...) {
			if got, _ := Lookup(name); got != e && e.unit == 1 {
				t.Errorf("%s gives %v, want %v", name, got, e)
			}
		}
	}
	for typo, want := range map[string]string{"gkb": "mean gbk?", "shift-jiss": "mean shift_jis?", "klingon": "some that exist", "": "unknown"} {
		if _, err := Lookup(typo); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", typo, err)
		}
	}
}

func TestParseForm(t *testing.T) {
	for spec, want := range map[string]Form{
		"cp936,crlf":      {Encoding: GBK, EOL: CRLF},
		"utf8bom":         {Encoding: UTF8, BOM: true},
		"utf-8-sig":       {Encoding: UTF8, BOM: true},
		"UTF-16":          {Encoding: UTF16LE, BOM: true},
		"utf-16be":        {Encoding: UTF16BE},
		"utf-16le,bom,lf": {Encoding: UTF16LE, BOM: true, EOL: LF},
		"sjis, CR, mixed": {Encoding: ShiftJIS, EOL: CR, Mixed: true},
	} {
		if got := mustForm(t, spec); got != want || mustForm(t, got.String()) != want {
			t.Errorf("%s gives %v", spec, got)
		}
	}
	for _, spec := range []string{"", "bom", "gbk,bom", "gbk,dos", "gbk,"} {
		if f, err := ParseForm(spec); err == nil {
			t.Errorf("%q gives %v", spec, f)
		}
	}
}

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		text   string
		counts Endings
		eol    EOL
		view   string
	}{
		{"a", Endings{}, LF, "a"},
		{"a\rb\r", Endings{CR: 2}, CR, "a\nb\n"},
		{"a\rb\n", Endings{LF: 1, CR: 1}, LF, "a\rb\n"},
		{"a\r\r\nb\nc\r", Endings{LF: 1, CRLF: 1, CR: 2}, CRLF, "a\r\nb\nc\r"},
		{strings.Repeat("\r\n", 99), Endings{CRLF: 99}, CRLF, strings.Repeat("\n", 99)},
	} {
		for _, e := range []*Encoding{GBK, UTF16BE, UTF32LE} {
			stored := mustEncode(t, Form{Encoding: e}, c.text)
			if got := CountEndings(e, stored); got != c.counts || got.EOL() != c.eol {
				t.Errorf("%v, %q: %+v", e, c.text, got)
			}
			equal(t, "view", Form{Encoding: e, EOL: c.eol}.Decode(stored), []byte(c.view))
		}
	}
}

func FuzzParseForm(f *testing.F) {
	f.Add("utf-16le,bom,lf")
	f.Add("cp936,crlf,mixed")
	f.Fuzz(func(t *testing.T, spec string) {
		if form, err := ParseForm(spec); err == nil && mustForm(t, form.String()) != form {
			t.Errorf("%q does not parse back from %v", spec, form)
		}
	})
}
