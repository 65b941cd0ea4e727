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
