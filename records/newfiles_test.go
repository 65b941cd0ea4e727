package records_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

func TestFormOfNewFile(t *testing.T) {
	for _, c := range []struct {
		name, head string
		options    records.Options
		want       string
	}{
		{name: "src/new.c", want: "gbk,crlf"},
		{name: "src/NEW.C", want: "gbk,crlf"},
		{name: "other/deep/new.c", want: "gbk,crlf"},
		{name: "src/new.c", head: "#!/usr/bin/tcc -run\n", want: "gbk,lf"},
		{name: "src/new.c", options: records.Options{NewUTF8: true}, want: "utf-8,lf"},
		{name: "src/new.c", options: records.Options{KeepEOL: true}, want: "gbk"},
		{name: "src/new.txt", want: "utf-8,lf"},
		{name: "src/new.txt", options: records.Options{Encoding: codec.Big5}, want: "big5,lf"},
		{name: "src/new.json", options: records.Options{Encoding: codec.Big5}, want: "utf-8,lf"},
		{name: "src/Makefile", options: records.Options{Encoding: codec.Big5}, want: "utf-8,lf"},
		{name: "src/.hidden.c", want: "utf-8,lf"},
		{name: ".cache/new.c", want: "utf-8,lf"},
		{name: "src/vendor/new.c", want: "utf-8,lf"},
		{name: "src/new.py", head: "# coding: shift_jis\n", want: "shift_jis,lf"},
		{name: "src/new.json", options: records.Options{Rules: []records.Rule{rule(t, "*.json=gbk,crlf")}}, want: "gbk,crlf"},
		{name: ".git/new.c", options: records.Options{Rules: []records.Rule{rule(t, "*=gbk")}}, want: "utf-8"},
	} {
		tr := newTree(t, gbkProject(t), c.options)
		if got := tr.ForNew(c.name, []byte(c.head)); got.String() != c.want {
			t.Errorf("%s with %q and %+v is %s, want %s", c.name, c.head, c.options, got, c.want)
		}
	}
}

func TestASCIIFileKeepsItsLineEndingWhenItGainsText(t *testing.T) {
	files := gbkProject(t)
	files["src/lf.c"], files["src/notes.md"], files["wide.rc"] = "int a;\n", "a\r\n", "a\r\n"
	tr := newTree(t, files, records.Options{Rules: []records.Rule{rule(t, "*.rc=utf-16")}})
	for name, want := range map[string]string{"src/lf.c": "gbk,lf", "src/notes.md": "utf-8,crlf", "wide.rc": "utf-8,crlf"} {
		if got := tr.ForEdit(name, tr.lookup(name), nil); got.String() != want {
			t.Errorf("%s would become %s, want %s", name, got, want)
		}
	}
}

func TestNeighboursAreThoseOfOneLanguageAndProject(t *testing.T) {
	files := gbkProject(t)
	cyrillic := encode(t, "windows-1251,lf", russian)
	for _, name := range []string{"vb/a.bas", "vb/b.bas", "pascal/a.pas", ".trees/f/src/a.c", "sub/a.c", "third_party/lib/a.c"} {
		files[name] = cyrillic
	}
	for _, name := range []string{".trees/f/.git", "sub/.git/HEAD", "empty/.git/HEAD"} {
		files[name] = "x"
	}
	files[".gitattributes"] = "*.ruled encoding=big5\n"
	tr := newTree(t, files, records.Options{Rules: []records.Rule{rule(t, "doc/*.txt=euc-kr")}})
	for name, want := range map[string]string{
		"src/first.h":                   "gbk,crlf",
		"first.cpp":                     "gbk,crlf",
		"vb/first.cls":                  "windows-1251,lf",
		"pascal/first.inc":              "windows-1251,lf",
		"src/first.java":                "utf-8,lf",
		".trees/f/src/new.c":            "windows-1251,lf",
		".trees/f/doc/new.txt":          "euc-kr,lf",
		".trees/f/node_modules/x/new.c": "utf-8,lf",
		".trees/new.c":                  "utf-8,lf",
		"sub/new.c":                     "windows-1251,lf",
		"empty/new.c":                   "utf-8,lf",
		"new.ruled":                     "big5,lf",
		"sub/new.ruled":                 "utf-8,lf",
		"third_party/lib/new.c":         "utf-8,lf",
		"external/new.c":                "utf-8,lf",
		"src/deps/new.c":                "utf-8,lf",
	} {
		if got := tr.ForNew(name, nil); got.String() != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestMayConvert(t *testing.T) {
	tr := newTree(t, gbkProject(t), records.Options{Rules: []records.Rule{rule(t, "ruled.json=gbk")}})
	must(t, tr.state.Pin("/src/pinned", codec.GBK))
	heads := []string{"", `<?xml version="1.0" encoding="gbk"?>`, "#!/usr/bin/python\n# coding: gbk\n", "@charset \"gbk\";"}
	for name, want := range map[string]bool{
		"src/new.c": true, "ruled.json": true, "pinned/a.md": true, "tool": true, "vendor/a.py": true, "vendor/a.plist": true,
		"a.json": false, "a.md": false, "node_modules/x/a.js": false, ".cache/a.c": false, ".git/a.py": false,
	} {
		if tr.MayConvert(name) != want {
			t.Errorf("MayConvert(%q) is not %v", name, want)
		}
		for _, head := range heads {
			if got := tr.ForNew(name, []byte(head)); !want && !got.Plain() {
				t.Errorf("%s with %q is %s", name, head, got)
			}
		}
	}
}
