package codec

import (
	"strings"
	"testing"
)

func TestSyntaxOf(t *testing.T) {
	for _, c := range []struct {
		name, head string
		want       Syntax
	}{
		{"a/INDEX.HTM", "", HTML},
		{"a.css", "", CSS},
		{"tool", "#!/usr/bin/env python3\n", Python},
		{"tool", "#!/usr/bin/ruby -w\n", Ruby},
		{"tool", "#!/bin/sh\npython\n", NoSyntax},
		{"a.vcproj", "\uFEFF<?xml version", XML},
		{"a.manifest", "\xFF\xFE<\x00?\x00x\x00m\x00l\x00", XML},
		{"a.manifest", "\x00<\x00?\x00x\x00m\x00l", XML},
		{"a.vcproj", "x\n<?xml version", strayXML},
		{"tool", "\n#!/usr/bin/python\n", Python},
		{"a.c", "// coding: gbk", NoSyntax},
	} {
		if got := SyntaxOf(c.name, []byte(c.head)); got != c.want {
			t.Errorf("%s %q: %v, want %v", c.name, c.head, got, c.want)
		}
	}
}

func TestDeclared(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		head   string
		want   *Encoding
	}{
		{XML, `<?xml version='1.0' encoding = 'ISO-8859-1' ?>`, ISO8859_1},
		{XML, `<?xml version="1.0"?><a encoding="gbk"/>`, nil},
		{HTML, `<meta charset="iso-8859-1">`, Windows1252},
		{HTML, "<META HTTP-EQUIV=Content-Type\n CONTENT=\"text/html; charset=x-sjis\">", ShiftJIS},
		{HTML, `<meta content='text/html;charset=gb2312' http-equiv='content-type'/>`, GBK},
		{HTML, `<meta charset=big5/>`, Big5},
		{HTML, `<meta charset="big5-hkscs">`, Big5HKSCS},
		{HTML, `<!-- <meta charset=gbk> --><meta charset=euc-kr>`, EUCKR},
		{HTML, `<meta name=description content="how to set charset=gbk"><script charset=gbk>`, nil},
		{HTML, strings.Repeat(" ", HeadSize) + `<meta charset=gbk>`, nil},
		{Python, "#!/usr/bin/python\r\n# vim: set fileencoding=cp1251 :\r\n", Windows1251},
		{Python, "# -*- coding: latin-1-unix -*-", ISO8859_1},
		{Python, "#coding=gbk", GBK},
		{Python, "import os\n# coding: gbk\n", nil},
		{Python, "\n\n# coding: gbk\n", nil},
		{Python, "# coding: klingon\n", nil},
		{Ruby, "#!/usr/bin/ruby\n# Encoding: Windows-31J\n", ShiftJIS},
		{Ruby, "# a\n# encoding: gbk\n", nil},
		{CSS, `@charset "EUC-JP";`, EUCJP},
		{CSS, `a {} @charset "gbk";`, nil},
	} {
		if got, ok := Declared(c.syntax, []byte(c.head)); got != c.want || ok != (c.want != nil) {
			t.Errorf("%q declares %v, want %v", c.head, got, c.want)
		}
	}
}

func TestDeclarationsStayTrue(t *testing.T) {
	for syntax, template := range declarations {
		for spec, spelling := range map[string]string{"gb18030,crlf": "GB2312", "sjis": "Shift_JIS", "utf-16be,bom": "UTF-16"} {
			f := mustForm(t, spec)
			with := func(label, rest string) string { return strings.Replace(template, "LABEL", label, 1) + rest }
			disk := func(label, rest string) string { return string(mustEncode(t, f.asStored(), with(label, rest))) }
			f.Syntax = syntax
			checkReading(t, f, []byte(disk(spelling, "中")), 1)
			for name, c := range map[string]struct{ stored, view, text, want string }{
				"rewritten": {disk(spelling, "中"), with("utf-8", "中"), with("UTF8", "文"), disk(spelling, "文")},
				"new":       {"", "", with("utf-8", "文"), disk(syntax.spell(f.Encoding), "文")},
				"false":     {disk("UTF-8", "中"), with("UTF-8", "中"), with("UTF-8", "文"), disk("UTF-8", "文")},
				"other":     {disk("koi8-r", "中"), with("koi8-r", "中"), with("koi8-r", "文"), disk("koi8-r", "文")},
				"corrected": {disk("koi8-r", "中"), with("koi8-r", "中"), with("utf-8", "中"), disk(syntax.spell(f.Encoding), "中")},
			} {
				equal(t, name+" view", f.Decode([]byte(c.stored)), []byte(c.view))
				equal(t, name+" stored", mustSplice(t, f, c.stored, c.text), []byte(c.want))
			}
		}
	}
}

func (f Form) asStored() Form {
	f.Syntax = NoSyntax
	return f
}

func TestEachDeclarationKeepsItsSpelling(t *testing.T) {
	f := Form{Encoding: ShiftJIS, Syntax: HTML}
	stored := `<?xml version="1.0" encoding="Shift_JIS"?><meta charset="x-sjis">`
	want := `<?xml version="1.1" encoding="Shift_JIS"?><p><meta id=a charset='x-sjis'>`
	text := `<?xml version="1.1" encoding="utf-8"?><p><meta id=a charset='utf-8'>`
	equal(t, "stored", mustSplice(t, f, stored, text), []byte(want))

	_, err := f.Edit([]byte(stored)).Splice([]byte(text + "✅"))
	if got := asError(t, err); got.Offset != int64(len(text)) || got.Char != '✅' {
		t.Errorf("got %+v", *got)
	}
}

func TestDeclarationAtTheEndOfTheHead(t *testing.T) {
	for e, label := range map[*Encoding]string{GBK: "gbk", Windows1252: "windows-1252"} {
		for pad := HeadSize - 40; pad < HeadSize; pad++ {
			f, space := Form{Encoding: e, Syntax: HTML}, strings.Repeat(" ", pad)
			stored := space + "<meta charset=" + label + ">"
			equal(t, "stored", mustSplice(t, f, stored, string(f.Decode([]byte(stored)))+"x"), []byte(stored+"x"))
			text := space + "<meta charset=utf-8>"
			equal(t, "view", f.Decode(mustEncode(t, f, text)), []byte(text))
		}
	}
}

func TestRedeclare(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
		to         *Encoding
	}{
		{Python, "# coding: utf-8\n", "# coding: cp932\n", ShiftJIS},
		{HTML, "<meta charset=GB2312>", "<meta charset=utf-8>", UTF8},
		{XML, `<?xml encoding="UTF-8"?>`, `<?xml encoding="UTF-8"?>`, UTF8},
		{XML, `<?xml encoding="UTF-8"?>`, `<?xml encoding="utf-16"?>`, UTF16BE},
		{CSS, "a {}", "a {}", GBK},
	} {
		equal(t, "text", Redeclare(c.syntax, []byte(c.text), c.to), []byte(c.want))
	}
}

func FuzzDeclaration(f *testing.F) {
	for syntax, template := range declarations {
		f.Add(uint8(syntax), []byte(strings.Replace(template, "LABEL", "GB2312", 1)))
	}
	f.Fuzz(func(t *testing.T, syntax uint8, stored []byte) {
		form := Form{Encoding: GBK, Syntax: Syntax(syntax) % (CSS + 1)}
		Declared(SyntaxOf("", stored), stored)
		checkReading(t, form, stored, 3)
		equal(t, "stored", mustSplice(t, form, string(stored), string(form.Decode(stored))+"\n"), append(stored[:len(stored):len(stored)], '\n'))
	})
}
