package codec

import (
	"bytes"
	"errors"
	"maps"
	"slices"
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
		if got := SyntaxOf(c.name, []byte(c.head)); got != c.want|Modelines {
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
		{HTML, `<meta charset=big5 />`, Big5},
		{HTML, `<meta charset=big5/>`, nil},
		{HTML, `<meta/charset=big5>`, Big5},
		{HTML, `<meta content="text/html; charset=gbk">`, nil},
		{HTML, `<meta http-equiv=refresh content="0; charset=gbk">`, nil},
		{HTML, `<meta http-equiv=content-type content="charset; charset = 'gbk'">`, GBK},
		{HTML, `<meta title="a > b" charset=gbk charset=big5>`, GBK},
		{HTML, `<a title="<meta charset=gbk>"><!--><meta charset=bogus><meta charset=" big5 ">`, Big5},
		{HTML, `<metadata charset=gbk><meta charset=gbk`, nil},
		{HTML, `<meta charset=utf-16>`, UTF8},
		{HTML, `<meta charset=x-user-defined>`, Windows1252},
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
		if got := Declared(c.syntax, []byte(c.head)).Encoding; got != c.want {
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
			ownLabel := syntax.labels([]byte(with("x", "")))[0].kind.dialect.spell(f.Encoding)[0]
			checkReading(t, f, []byte(disk(spelling, "中")), 1)
			for name, c := range map[string]struct{ stored, view, text, want string }{
				"rewritten": {disk(spelling, "中"), with("utf-8", "中"), with("UTF8", "文"), disk(spelling, "文")},
				"new":       {"", "", with("utf-8", "文"), disk(ownLabel, "文")},
				"false":     {disk("UTF-8", "中"), with("UTF-8", "中"), with("UTF-8", "文"), disk("UTF-8", "文")},
				"other":     {disk("koi8-r", "中"), with("koi8-r", "中"), with("koi8-r", "文"), disk("koi8-r", "文")},
				"corrected": {disk("koi8-r", "中"), with("koi8-r", "中"), with("utf-8", "中"), disk(ownLabel, "中")},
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
	const jsp = `<%@ page pageEncoding="A" contentType="text/html;charset=B" %><meta charset=C>`
	page := func(a, b, c string) string { return strings.NewReplacer("A", a, "B", b, "C", c).Replace(jsp) }
	far := strings.Repeat("\n", 2*HeadSize)
	for _, c := range []struct {
		name, text, want string
		to               *Encoding
	}{
		{"a.py", "# coding: utf-8\n", "# coding: cp932\n", ShiftJIS},
		{"a.htm", "<meta charset=GB2312>", "<meta charset=utf-8>", UTF8},
		{"a.xml", `<?xml encoding="UTF-8"?>`, `<?xml encoding="UTF-8"?>`, UTF8},
		{"a.xml", `<?xml encoding="UTF-8"?>`, `<?xml encoding="utf-16"?>`, UTF16BE},
		{"a.xml", `<?xml encoding="gbk"?>日`, `<?xml encoding="shift_jis"?>日`, ShiftJIS},
		{"a.xml", `<?xml encoding="gbk"?>①`, `<?xml encoding="windows-31j"?>①`, ShiftJIS},
		{"a.css", "a {}", "a {}", GBK},
		{"a.jsp", page("GBK", "gb2312", "gbk"), page("big5", "big5", "big5"), Big5},
		{"a.jsp", page("GBK", "UTF-8", "UTF-8"), page("big5", "UTF-8", "UTF-8"), Big5},
		{"a.pot", `"Content-Type: text/plain; charset=CHARSET\n"`, `"Content-Type: text/plain; charset=CHARSET\n"`, UTF8},
		{"a.rc", "#pragma code_page(936)" + far + "#pragma code_page(1252)", "#pragma code_page(65001)" + far + "#pragma code_page(65001)", UTF8},
		{"a.rc", "#pragma code_page(936)", "#pragma code_page(936)", UTF16LE},
		{"a.bat", "chcp 936\nchcp 437\n", "chcp 65001\nchcp 437\n", UTF8},
		{"a.pm", far + "=encoding gbk\n" + far, far + "=encoding utf-8\n" + far, UTF8},
		{"a.c", far + "// vim: fenc=gbk\n", far + "// vim: fenc=cp1251\n", Windows1251},
		{"a.sql", "SET NAMES gbk COLLATE gbk_bin;", "SET NAMES latin1;", Windows1252},
		{"a.sql", "SET NAMES utf8mb4;", "SET NAMES utf8mb4;", UTF8},
		{"a.tex", `\usepackage[utf8]{inputenc}`, `\usepackage[latin9]{inputenc}`, ISO8859_15},
	} {
		got, err := Redeclare(SyntaxOf(c.name, nil), []byte(c.text), GBK, c.to)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c.name, got, []byte(c.want))
	}
	if _, err := Redeclare(latex, []byte(`\usepackage[utf8]{inputenc}`), UTF8, GBK); err == nil {
		t.Error("inputenc was made to name GBK")
	}
	if _, err := Redeclare(Python, []byte("# coding: utf-8\n€"), UTF8, GBK); asError(t, err).Reason != OutsideLabel {
		t.Errorf("got %v", err)
	}
}

// everyKind has a file of each kind of declaration, as people write it. LABEL stands
// for stored on disk, and for shown in the view.
var everyKind = []struct{ name, text, stored, shown string }{
	{"a.xhtml", `<?xml version="1.0" encoding="LABEL"?><meta charset="LABEL"/>`, "CP1251", "utf-8"},
	{"a.html", `<?xml version="1.0" encoding="LABEL"?>`, "CP1251", "utf-8"},
	{"a.htm", `<meta charset="LABEL">`, "CP1251", "utf-8"},
	{"a.css", "@charset \"LABEL\";\n", "CP1251", "utf-8"},
	{"a.scss", "// BODY\n@charset 'LABEL';\n", "CP1251", "utf-8"},
	{"a.jsp", "<%-- <%@ page pageEncoding=\"gbk\" %> --%>\n<%@ page language=\"java\"\n contentType=\"text/html; charset=LABEL\" pageEncoding=\"LABEL\"%>", "CP1251", "utf-8"},
	{"a.jsp", `<%@page contentType="text/html; charset=UTF-8" pageEncoding="LABEL"%><meta charset=UTF-8>`, "CP1251", "utf-8"},
	{"a.asp", `<%@LANGUAGE="VBSCRIPT" CODEPAGE="LABEL"%>`, "1251", "1251"},
	{"a.php", `<?php if ($a<$b) echo '<meta charset=cp1251>'; ?><meta charset="LABEL">`, "CP1251", "utf-8"},
	{"a.aspx", `<%@ Page %><meta charset="LABEL">`, "CP1251", "utf-8"},
	{"a.py", "# -*- coding: LABEL -*-\n# vim: set fileencoding=LABEL :\n", "CP1251", "utf-8"},
	{"a.rb", "# encoding: LABEL\n", "CP1251", "utf-8"},
	{"a.po", "# BODY\nmsgid \"\"\nmsgstr \"\"\n\"Content-Type: text/plain; charset=LABEL\\n\"\n", "CP1251", "utf-8"},
	{"a.eml", "Subject: x\nContent-Type: text/plain;\n\tcharset=\"LABEL\"\n\nContent-Type: text/plain; charset=cp1251\n\n", "CP1251", "utf-8"},
	{"a.eml", "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html; charset=cp1251\nContent-Transfer-Encoding: base64\n\n4A==\n" +
		"--b\nContent-Type: text/plain; charset=LABEL\n\n", "CP1251", "utf-8"},
	{"a.tex", "% \\usepackage[cp1251]{inputenc}\n\\usepackage[koi8-r, LABEL]{inputenc}\n", "cp1251", "utf8"},
	{"a.pod", "=encoding LABEL\n\n", "CP1251", "utf-8"},
	{"a.sql", "/*!40101 SET NAMES LABEL */;\n", "cp1251", "utf8"},
	{"a.sql", "set names 'LABEL';\n", "cp1251' collate 'cp1251_bin", "utf8"},
	{"a.sql", "SET client_encoding = 'LABEL';\n", "WIN1251", "utf8"},
	{"a.rc", "#ifdef _WIN32\n#pragma code_page(LABEL)\n", "1251", "1251"},
	{"a.bat", "@echo off\n@CHCP LABEL >nul\n", "1251", "1251"},
	{"a.sh", "#!/bin/sh\n# -*- mode: sh; coding: LABEL-unix; -*-\n", "cp1251", "utf-8"},
	{"a.c", "\n\n/* vim:ts=4:fenc=LABEL */\n", "cp1251", "utf-8"},
	{"a.c", "BODY\n/* vim: set ts=4 fileencoding=LABEL : */\n\n", "cp1251", "utf-8"},
	{"a.el", "BODY\n;; Local Variables:\n;; coding: LABEL\n;; End:\n", "cp1251", "utf-8"},
}

func TestEveryKindOfDeclaration(t *testing.T) {
	var covered Syntax
	for _, c := range everyKind {
		for _, lines := range []int{1, 100, 3000} {
			body := strings.Repeat("Привет, мир\n", lines)
			if !strings.HasPrefix(c.text, "BODY") {
				body = "Привет"
			}
			with := func(label string) string {
				text := strings.NewReplacer("LABEL", label, "BODY", body).Replace(c.text)
				return text + strings.Repeat("мир\n", lines*(1-strings.Count(c.text[:4], "BODY")))
			}
			f := mustForm(t, "cp1251,crlf")
			stored := mustEncode(t, f, with(c.stored))
			f.Syntax = SyntaxOf(c.name, stored)
			if got := Declared(f.Syntax, stored).Encoding; got != Windows1251 {
				t.Errorf("%s declares %v", c.text, got)
			}
			for _, l := range f.Syntax.labels(stored) {
				covered |= l.kind.syntax
			}
			checkReading(t, f, stored, 100)
			equal(t, c.name+" view", f.Decode(stored), []byte(with(c.shown)))
			edited := mustSplice(t, f, string(stored), strings.ReplaceAll(with(c.shown), "мир", "дом"))
			equal(t, c.name+" edited", edited, bytes.ReplaceAll(stored, []byte("\xEC\xE8\xF0"), []byte("\xE4\xEE\xEC")))
			anew := mustEncode(t, f, with(c.shown))
			if got := Declared(f.Syntax, anew).Encoding; got != Windows1251 && c.name != "a.aspx" {
				t.Errorf("written anew, %s declares %v", c.text, got)
			}
			equal(t, c.name+" written anew", f.Decode(anew), []byte(with(c.shown)))
		}
	}
	for _, k := range &kinds {
		if covered&k.syntax == 0 {
			t.Errorf("no file has the declaration of %q", k.extensions)
		}
	}
}

func TestModelinesCountOnlyWhereEditorsLook(t *testing.T) {
	lines := strings.Repeat("x\n", vimLines)
	for _, text := range []string{
		lines + "// vim: fenc=gbk\n" + lines, "x\n// -*- coding: gbk -*-\n" + lines, "// gvim: fenc=gbk\n",
		"// vim: fileencodings=gbk\n", "set fileencoding=gbk\n", "// coding: gbk\n", "// Local Variables:\n// encoding: gbk\n",
	} {
		if got := Declared(Modelines, []byte(text)).Encoding; got != nil {
			t.Errorf("%q declares %v", text, got)
		}
	}
}

func TestAppendThatDisplacesAModelineIsARewrite(t *testing.T) {
	f := Form{Encoding: GBK, Syntax: Modelines}
	for _, lines := range []int{10, 20000} {
		stored := []byte(strings.Repeat("x\n", lines) + "# vim: fenc=gbk\n")
		x := mustMeasure(t, f, stored)
		if added, err := x.Append(bytes.NewReader(stored), []byte("中\n")); string(added) != "\xD6\xD0\n" {
			t.Errorf("one line: %q, %v", added, err)
		}
		more := strings.Repeat("y\n", vimLines)
		if _, err := x.Append(bytes.NewReader(stored), []byte(more)); !errors.Is(err, ErrNeedsRewrite) {
			t.Errorf("many lines: %v", err)
		}
		equal(t, "stored", mustSplice(t, f, string(stored), string(f.Decode(stored))+more), append(stored, more...))
	}
}

func TestEverySpellingNamesAnEncoding(t *testing.T) {
	for _, k := range &kinds {
		for _, label := range slices.Concat(strings.Fields(k.dialect.spellings), slices.Collect(maps.Keys(k.dialect.means))) {
			if k.dialect.read(label).Encoding == nil {
				t.Errorf("%s is unknown", label)
			}
		}
	}
}

func FuzzDeclaration(f *testing.F) {
	for _, c := range everyKind {
		f.Add(uint32(SyntaxOf(c.name, nil)), []byte(strings.ReplaceAll(c.text, "LABEL", c.stored)))
	}
	f.Fuzz(func(t *testing.T, syntax uint32, stored []byte) {
		form := Form{Encoding: Windows1251, Syntax: Syntax(syntax)}
		Declared(SyntaxOf("", stored)|form.Syntax, stored)
		checkReading(t, form, stored, 3)
		equal(t, "stored", mustSplice(t, form, string(stored), string(form.Decode(stored))+"\n"), append(slices.Clip(stored), '\n'))
		if _, err := Redeclare(form.Syntax, Windows1251.Decode(stored), Windows1251, UTF8); err != nil {
			t.Fatal(err)
		}
	})
}

// Any file may have a modeline, so looking for one must cost little.
func BenchmarkModelineSearch(b *testing.B) {
	stored := mustEncode(b, Form{Encoding: GBK}, strings.Repeat("int limit = 80; // 读取配置文件，检查参数\n", 200))
	for name, syntax := range map[string]Syntax{"without": NoSyntax, "with": Modelines} {
		b.Run("size "+name, func(b *testing.B) {
			for b.Loop() {
				Form{Encoding: GBK, Syntax: syntax}.Size(stored)
			}
		})
	}
	b.Run("declared", func(b *testing.B) {
		for b.Loop() {
			Declared(Modelines, stored)
		}
	})
}
