package fusefs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestFormOfNewText(t *testing.T) {
	t.Parallel()
	const text = "// 新增\n"
	plain, gbkLF := asIs(text), inForm("gbk", text)
	declared := func(format, name string) sides {
		return sides{strings.Replace(format, "ENC", "utf-8", 1) + text, strings.Replace(format, "ENC", name, 1) + gbkLF.stored}
	}
	for flags, rows := range map[string]map[string]struct{ asNew, afterASCII sides }{
		"": {
			"a.c": {gbkLine, gbkLF}, "deep/er/a.C": {gbkLine, gbkLF}, "a.h": {gbkLine, gbkLF}, "a.pas": {plain, plain}, "Makefile": {plain, plain},
			".a.c": {plain, plain}, ".cache/a.c": {plain, plain}, "vendor/a.c": {plain, plain}, "x/node_modules/y/a.c": {plain, plain},
			"site-packages/a.c": {plain, plain}, "target/a.c": {plain, plain}, "dist/a.c": {plain, plain},
		},
		"--new-files utf-8": {"a.c": {plain, gbkLF}},
		"--eol keep":        {"a.c": {gbkLF, gbkLF}},
		"--encoding gbk": {
			"a.pas": {gbkLF, gbkLF}, "a.json": {plain, plain}, "a.toml": {plain, plain}, "a.yaml": {plain, plain}, "a.yml": {plain, plain},
			"a.md": {plain, plain}, "a.go": {plain, plain}, "a.rs": {plain, plain}, "a.xml": {plain, plain}, "a.py": {plain, plain},
			"README": {plain, plain}, ".env": {plain, plain}, "vendor/a.h": {plain, plain},
		},
		"--rule *.c=gb18030,lf --rule *.md=gbk,crlf --rule **/u/*.c=utf-8 --rule *.rc=utf-16le,bom,crlf --new-files utf-8": {
			"a.c": {gbkLF, gbkLF}, "a.md": {gbkLine, gbkLF}, "u/a.c": {plain, plain}, "a.rc": {inForm("utf-16le,bom,crlf", text), plain},
		},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			mount := mounttest.Mounted(t, nil, strings.Fields(flags)...)
			for name, want := range rows {
				t.Run(name, func(t *testing.T) {
					tree := mount.Folder(t, amongGBK(nil))
					tree.Sh("f='" + name + `'; mkdir -p "$(dirname $f)"; echo '// 新增' > $f`)
					wantSides(tree, name, want.asNew)
					mounttest.Must(t, os.RemoveAll(tree.Source)) // or the next row would be its copy
					tree = mount.Folder(t, amongGBK(files{name: "int a;\n"}))
					tree.Sh("echo '// 新增' >> " + name)
					wantSides(tree, name, asIs("int a;\n").plus(want.afterASCII))
				})
			}
		})
	}
	t.Run("declared", func(t *testing.T) {
		tree := mounttest.Mounted(t, files{"old.py": "# coding: GBK\n"})
		tree.Sh(`printf '# coding: GBK\n// 新增\n' > new.py; echo '// 新增' >> old.py; { echo '@charset "gb2312";'; echo '// 新增'; } > new.css`)
		wantSides(tree, "new.py", declared("# coding: ENC\n", "GBK"))
		wantSides(tree, "old.py", declared("# coding: ENC\n", "GBK"))
		wantSides(tree, "new.css", declared("@charset \"ENC\";\n", "gb2312"))
	})
}

func TestNewFiles(t *testing.T) {
	script := inGBK("#!/bin/sh\n" + mounttest.Chinese).stored
	long := strings.Repeat("// 新增\n", 20_000)
	playAndRemount(t, map[string]scenario{
		"a script keeps LF": {
			files: files{"a.sh": script, "b.sh": script, "c.sh": script}, script: `printf '#!/bin/sh\n# 新增\n' > new.sh; printf '#!/bin/sh\n' > ascii.sh`,
			want: wants{"new.sh": inForm("gbk", "#!/bin/sh\n# 新增\n"), "ascii.sh": asIs("#!/bin/sh\n")},
		},
		"ASCII takes the line ending": {
			files: amongGBK(nil), script: "echo 'int a;' > a.c", want: wants{"a.c": inGBK("int a;\n")},
			later: `echo 新增 >> a.c; printf 'int a;\r\n\320\302\324\366\r\n' | cmp - "$SRC/a.c"`,
		},
		"same text is no copy": {
			files: amongGBK(nil), script: "mkdir vendor; echo '// 新增' > vendor/a.c; cat vendor/a.c; echo '// 新增' > a.c", want: wants{"a.c": gbkLine},
		},
		"touched first":        {files: amongGBK(nil), script: "touch a.c; echo '// 新增' >> a.c", want: wants{"a.c": gbkLine}},
		"neighbours disagree":  {files: files{"a.c": gbkFile.stored, "b.c": sjisFile.stored, "c.c": mounttest.Chinese}, script: "echo ✅ > n.c", want: wants{"n.c": asIs("✅\n")}},
		"legacy bytes":         {files: amongGBK(nil), script: "printf %s '" + mounttest.Japanese + `' | sed 's/$/\r/' | iconv -t cp932 > a.c`, want: wants{"a.c": sjisFile}},
		"a late NUL":           {files: amongGBK(nil), script: `{ yes '// 新增' | head -n 20000 || true; printf '\0'; } > a.c`, want: wants{"a.c": asIs(long + "\x00")}},
		"a NUL after an emoji": {files: amongGBK(nil), script: `printf '✅\0\n' > a.c`, want: wants{"a.c": asIs("✅\x00\n")}},
		"a late NUL after an emoji": {
			files: amongGBK(nil), setUp: `{ echo ✅; yes '// 新增' | head -n 20000 || true; printf '\0'; } > ../in`, script: "cp ../in a.c",
			want: wants{"a.c": asIs("✅\n" + long + "\x00")},
		},
		"cut at the end": {files: amongGBK(nil), script: `printf 'abc\n\346\226' > a.c; printf 'abc\n\346\226' | cmp - "$SRC/a.c"`},
		"written CRLF": {
			files: amongGBK(nil), script: `printf '新增\r\n' > a.c; printf 'a\r\nb\n' > b.c; printf 'a\r\n' > a.csv`,
			want: wants{"a.c": {"新增\r\n", "\xd0\xc2\xd4\xf6\r\n"}, "b.c": asIs("a\r\nb\n"), "a.csv": asIs("a\r\n")},
		},
		"CRLF written late": {files: amongGBK(nil), script: `{ echo a; /bin/printf 'b\r\n'; } > a.c`, want: wants{"a.c": asIs("a\nb\r\n")}},
		"written BOM":       {files: amongGBK(nil), script: `printf '\ufeff新增\n' > a.c`, want: wants{"a.c": asIs("\ufeff新增\n")}},
		"utf-8 that looks like gbk": {
			files: amongGBK(nil), flags: []string{"--new-files", "utf-8"}, script: "echo '// ״̬' > a.c", want: wants{"a.c": asIs("// ״̬\n")},
		},
		"the removed file's form": {
			files: amongGBK(files{"jp.c": sjisFile.stored, "u.c": mounttest.Chinese, "w.c": "\xff\xfea\x00"}), script: "rm jp.c u.c w.c; echo 表 | tee jp.c u.c w.c",
			want: wants{"jp.c": inSJIS("表\n"), "u.c": asIs("表\n"), "w.c": inForm("utf-16le,bom", "表\n")},
		},
		"a folder made again":                    {files: files{"d/f.c": gbkFile.stored}, script: "rm -r d; mkdir d; echo '// 新增' > d/f.c", want: wants{"d/f.c": gbkLine}},
		"removed, then made empty":               {files: justGBK, script: "rm f.c; touch f.c", want: wants{"f.c": {}}},
		"removed, then binary":                   {files: justGBK, script: `rm f.c; printf 'a\0\377\n' > f.c`, want: wants{"f.c": asIs("a\x00\xff\n")}},
		"a file that is renamed is no temp file": {files: amongGBK(nil), script: "echo 新增 > a.md; mv a.md a.c", want: wants{"a.c": asIs("新增\n")}},
		"the umask":                              {script: `umask 002; touch a; mkdir d; umask 077; touch b; same "$(cd "$SRC"; stat -c %a a d b | xargs)" '664 775 600'`},
		"rules from files": {
			files: files{
				".editorconfig":  "[*.cs]\ncharset = utf-8-bom\nend_of_line = crlf\n[*.md]\nend_of_line = crlf\n[*.bat]\ncharset = latin1\nend_of_line = crlf\n",
				".gitattributes": "*.rc working-tree-encoding=UTF-16LE-BOM eol=crlf\n",
			},
			script: `echo é | tee a.cs a.md a.rc > t; mv t b.rc; printf 'é\r\n' > a.bat`,
			want: wants{
				"a.cs": inForm("utf-8,bom,crlf", "é\n"), "a.md": inForm("utf-8,crlf", "é\n"), "a.bat": {"é\r\n", "\xe9\r\n"},
				"a.rc": inForm("utf-16le,bom,crlf", "é\n"), "b.rc": inForm("utf-16le,bom,crlf", "é\n"),
			},
		},
		"neighbours that have just come": {
			files: files{"../n.c": gbkFile.stored}, want: wants{"a.c": gbkLine},
			script: `echo a > first.c; rm first.c; for n in 1 2 3; do cp ../n.c "$SRC/n$n.c"; done; echo '// 新增' > a.c`,
		},
		"neighbours that git has just written": {
			files: amongGBK(nil), setUp: "git init -q; git add .; git commit -qm one; rm *.c", want: wants{"a.c": gbkLine},
			script: `echo a > first.c; rm first.c; git checkout -q .; echo '// 新增' > a.c`,
		},
		"removed, then made by a reader": {files: justGBK, script: "rm f.c; flock f.c true", want: wants{"f.c": {}}},
	})
}
