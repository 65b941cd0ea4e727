package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// declaring returns text in which ENC is the stored spelling on disk, and utf-8 in the view.
func declaring(form, spelling, text string) sides {
	return sides{strings.Replace(text, "ENC", "utf-8", 1), mounttest.Encode(form, strings.Replace(text, "ENC", spelling, 1))}
}

func TestDeclarationsReadAsUTF8(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil)
	const body = "\n一覧表 limit = 80\n"
	for name, file := range map[string]sides{
		"a.xml":     declaring("shift_jis,crlf", "Shift_JIS", `<?xml version="1.0" encoding="ENC"?>`+body),
		"a.vcproj":  declaring("gbk", "gb2312", `<?xml version='1.0' encoding = 'ENC' ?>`+body),
		"wide.xml":  declaring("utf-16le,bom,crlf", "UTF-16", `<?xml version="1.0" encoding="ENC"?>`+body),
		"a.html":    declaring("euc-jp", "EUC-JP", `<!doctype html><meta charset=ENC>`+body),
		"old.htm":   declaring("shift_jis", "x-sjis", `<HTML><TITLE>表</TITLE><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=ENC">`+body),
		"a.py":      declaring("shift_jis", "cp932", "#!/usr/bin/env python\n# -*- coding: ENC -*-"+body),
		"script":    declaring("shift_jis", "sjis", "#!/usr/bin/python\n# vim: set fileencoding=ENC :"+body),
		"a.rb":      declaring("shift_jis,crlf", "Windows-31J", "# encoding: ENC"+body),
		"a.css":     declaring("shift_jis", "Shift_JIS", `@charset "ENC";`+body),
		"latin.xml": declaring("iso-8859-1", "ISO-8859-1", `<?xml version="1.0" encoding="ENC"?>`+"\n<a>é = 80</a>\n"),
		"third.py":  inSJIS("\n\n# coding: sjis\n" + mounttest.Japanese),
		"notes.txt": inSJIS("# coding: sjis\n" + mounttest.Japanese),
	} {
		t.Run(name, func(t *testing.T) {
			tree := mount.Folder(t, files{name: file.stored})
			wantEditable(tree, name, file)
			tree.Sh("f=" + name + "; sed -i s/90/91/ $f; sed -i.bak s/91/80/ $f; cp $f copy.bak")
			wantSides(tree, name, file)
			if got := tree.Stored("copy.bak"); got != file.stored {
				t.Errorf("the copy is stored as %q", got)
			}
		})
	}
}

func TestDeclarations(t *testing.T) {
	page := declaring("shift_jis,crlf", "Shift_JIS", `<?xml version="1.0" encoding="ENC"?>`+"\n<a>一覧表</a>\n")
	script := declaring("gbk,crlf", "gbk", "# coding: ENC\nprint('参数')\n")
	ascii := `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\n<a>x</a>\n"
	const bothSides = `for d in . "$SRC"; do `
	play(t, map[string]scenario{
		"xmllint": {
			files: files{"a.xml": page.stored}, script: `sed -i s/一覧/予定/ a.xml; ` + bothSides + `same "$(xmllint --xpath 'string(/a)' $d/a.xml)" 予定表; done`,
		},
		"xmllint rewrites": {files: files{"a.xml": page.stored}, script: "xmllint --format -o a.xml a.xml", want: wants{"a.xml": page}},
		"a parser writes its own prolog": {
			files: files{"a.xml": page.stored},
			script: python("import xml.etree.ElementTree as E\nE.parse('a.xml').write('a.xml', encoding='UTF-8', xml_declaration=True)") +
				bothSides + `same "$(xmllint --xpath 'string(/a)' $d/a.xml)" 一覧表; done`,
		},
		"python": {
			files: files{"a.py": script.stored}, script: `echo "print('新增')" >> a.py; ` + bothSides + `same "$(python3 -S $d/a.py | xargs)" '参数 新增'; done`,
		},
		"a shebang is added above": {
			files: files{"a.py": script.stored}, script: "sed -i '1i #!/usr/bin/python3' a.py", want: wants{"a.py": inGBK("#!/usr/bin/python3\n").plus(script)},
		},
		"an ASCII file gains text": {
			files: files{"a.xml": ascii}, refusal: "unmappable",
			script: `refused 'sed -i s/\>x/\>€/ a.xml'; sed -i 's/>x/>é/' a.xml; ` + bothSides + `same "$(xmllint --xpath 'string(/a)' $d/a.xml)" é; done`,
		},
		"a new file declares itself": {
			script: `printf '<?xml version="1.0" encoding="Shift_JIS"?>\n<a>表</a>\n' | tee a.xml > t; mv t b.xml
				` + bothSides + `same "$(xmllint --xpath 'string(/a)' $d/a.xml $d/b.xml | tr -d '\n')" 表表; done`,
		},
		"a new page that says utf-8": {
			files:  files{"a.html": sjisFile.stored, "b.html": sjisFile.stored, "c.html": sjisFile.stored},
			script: `echo '<meta charset="utf-8">✅' > new.html; grep -q ✅ "$SRC/new.html"`,
		},
		"a stale declaration in a utf-8 file": {
			files: files{"a.py": "# coding: gbk\n# " + mounttest.Chinese}, script: "echo ✅ >> a.py", want: wants{"a.py": asIs("# coding: gbk\n# " + mounttest.Chinese + "✅\n")},
		},
		"keep": {
			files: files{"a.py": script.stored}, flags: []string{"--declarations", "keep"}, script: "sed -i s/print/exit/ a.py",
			want: wants{"a.py": inGBK("# coding: gbk\nexit('参数')\n")},
		},
		"a declaration of utf-8 is added": {
			files:  files{"a.py": inGBK("print('读取配置文件，检查每一个参数')\n").stored},
			script: `sed -i '1i # coding: utf-8' a.py; ` + bothSides + `python3 -S $d/a.py | grep -q 参数; done`,
		},
		"a new file says utf-8 under a rule": {
			flags:  []string{"--rule", "*.xml=gbk"},
			script: `printf '<?xml version="1.0" encoding="UTF-8"?>\n<a>表</a>\n' > a.xml; ` + bothSides + `same "$(xmllint --xpath 'string(/a)' $d/a.xml)" 表; done`,
		},
		"the stored name is written": {files: files{"a.py": script.stored}, script: "sed -i s/utf-8/gbk/ a.py", want: wants{"a.py": script}},
		"renamed to another kind and back": {
			files: files{"a.py": script.stored}, script: "sed -i s/print/exit/ a.py; mv a.py a.txt; cat a.txt; mv a.txt a.py", want: wants{"a.py": script.with("print", "exit")},
		},
		"renamed to its kind": {files: files{"a.txt": script.stored}, script: "echo >> a.txt; mv a.txt a.py", want: wants{"a.py": script.plus(inGBK("\n"))}},
		"written line by line": {
			script: `{ /bin/echo '<html>'; /bin/echo '<meta charset="Shift_JIS">'; /bin/echo 表; } > a.html`,
			want:   wants{"a.html": declaring("shift_jis", "Shift_JIS", "<html>\n<meta charset=\"ENC\">\n表\n")},
		},
		"appended line by line": {
			script: `for line in '<html>' '<meta charset="Shift_JIS">' 表; do echo "$line" >> a.html; done`,
			want:   wants{"a.html": declaring("shift_jis", "Shift_JIS", "<html>\n<meta charset=\"ENC\">\n表\n")},
		},
		"appended to a file with no such line": {
			files: files{"a.html": sjisFile.stored}, script: `echo '<meta charset="utf-8">' >> a.html; grep -qi shift_jis "$SRC/a.html"; grep -q utf-8 a.html`,
		},
	})
}
