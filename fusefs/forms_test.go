package fusefs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/internal/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// doubtful is too short to tell EUC-KR from GBK or Windows-1252.
var doubtful = sides{"a = 80 \U0010feb5\U0010feb5\n", "a = 80 \xb5\xb5\n"}

func TestOrderOfEvidence(t *testing.T) {
	short, cyrillic := inForm("gbk", "// 状态\n"), inForm("windows-1251", "// cafй\n")
	latin := sides{"// café\n", cyrillic.stored}
	xml := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?><a>` }
	play(t, map[string]scenario{
		"an ordinary café":        {files: files{"f.c": latin.stored}, want: wants{"f.c": latin}},
		"neighbours settle":       {files: amongGBK(files{"d/e/f.c": short.stored}), want: wants{"d/e/f.c": short}},
		"the nearest neighbours":  {files: amongGBK(files{"jp/a.c": sjisFile.stored, "jp/f.c": inSJIS("// 表\n").stored}), want: wants{"jp/f.c": inSJIS("// 表\n")}},
		"a BOM outranks a rule":   {files: files{"f.c": "\ufeffé\n"}, flags: []string{"--rule", "*.c=gbk"}, want: wants{"f.c": inForm("utf-8,bom", "é\n")}},
		"utf-8 outranks the flag": {files: files{"f.c": mounttest.Chinese}, flags: []string{"--encoding", "gbk"}, want: wants{"f.c": asIs(mounttest.Chinese)}},
		"utf-8 outranks a folder's pin": {
			files: files{"d/f.c": mounttest.Chinese}, script: "utf8fs pin d latin1", want: wants{"d/f.c": asIs(mounttest.Chinese)},
		},
		"a rule outranks the flag": {
			files: files{"f.c": cyrillic.stored}, flags: []string{"--rule", "*.c=cp1251", "--encoding", "latin1"}, want: wants{"f.c": cyrillic},
		},
		"a rule that does not fit": {files: files{"f.c": sjisFile.stored}, flags: []string{"--rule", "*.c=euc-kr"}, want: wants{"f.c": sjisFile}},
		"a flag that does not fit": {files: files{"f.c": sjisFile.stored}, flags: []string{"--encoding", "euc-jp"}, want: wants{"f.c": sjisFile}},
		"the flag outranks neighbours": {
			files: amongGBK(files{"f.c": cyrillic.stored}), flags: []string{"--encoding", "Windows_1251"}, want: wants{"f.c": cyrillic},
		},
		"a declaration outranks the flag": {
			files: files{"f.xml": xml("windows-1251") + "\xe9</a>"}, flags: []string{"--encoding", "latin1"},
			want: wants{"f.xml": {xml("utf-8") + "й</a>", xml("windows-1251") + "\xe9</a>"}},
		},
		"gitattributes": {files: files{"f.c": cyrillic.stored, ".gitattributes": "*.c encoding=cp1251\n"}, want: wants{"f.c": cyrillic}},
		"config":        {files: files{"f.c": cyrillic.stored, ".utf8fs.toml": "rules = ['*.c=cp1251']\n"}, want: wants{"f.c": cyrillic}},
		"a rule that appears": {
			files: files{"f.c": cyrillic.stored}, want: wants{"f.c": cyrillic},
			script: `grep -q café f.c; printf '[*.c]\ncharset = windows-1251\n' > .editorconfig; soon 'grep -q й f.c'`,
		},
		"an excluded encoding": {
			files: files{"f.c": latin.stored}, flags: []string{"--exclude-encoding", "windows-1252"},
			script: `[ "$(xattr user.utf8fs.encoding f.c)" != windows-1252 ]`,
		},
		"the saved form outranks a rule": {
			files: justGBK, setUp: `printf '[*.txt]\ncharset = latin1\n' > .editorconfig`,
			script: "echo 新增 > f.c; mv f.c f.txt", want: wants{"f.txt": inGBK("新增\n")},
		},
	})
}

func TestPins(t *testing.T) {
	big5 := inForm("big5", "a = 80 操\n")
	source := files{"d/f.txt": big5.stored}
	play(t, map[string]scenario{
		"a file": {
			files: source, script: "cat d/f.txt; utf8fs pin d/f.txt big5; grep -q 操 d/f.txt; echo 讀 >> d/f.txt",
			want: wants{"d/f.txt": big5.plus(inForm("big5", "讀\n"))},
		},
		"a folder, by its path in the source": {
			files: source, script: `cat d/f.txt; utf8fs pin "$SRC/d" big5; echo 讀 > d/new.c`,
			want: wants{"d/f.txt": big5, "d/new.c": inForm("big5", "讀\n")},
		},
		"on a read-only mount": {files: source, flags: []string{"--read-only"}, script: "cat d/f.txt; utf8fs pin d/f.txt big5", want: wants{"d/f.txt": big5}},
		"an open file":         {files: source, script: `exec 3< d/f.txt; cat d/f.txt; utf8fs pin d/f.txt big5; same "$(cat <&3)" 'a = 80 操'`},
		"cleared":              {files: source, script: `was=$(cat d/f.txt); utf8fs pin d/f.txt koi8-r; cat d/f.txt; utf8fs pin --clear d/f.txt; same "$(cat d/f.txt)" "$was"`},
		"follows renames":      {files: source, script: "utf8fs pin d/f.txt big5; mv d/f.txt d/g.txt; mv d e", want: wants{"e/g.txt": big5}},
		"survives every save": {
			files: source, want: wants{"d/f.txt": big5},
			script: `utf8fs pin d/f.txt big5; sed -i s/80/81/ d/f.txt; sed -i.bak s/81/82/ d/f.txt; printf 'a = 80 \276\336\n' > "$SRC/d/f.txt"`,
		},
		"stays on the path when a backup moves away": {
			files: source, script: `utf8fs pin d/f.txt big5; sed -i.bak s/80/81/ d/f.txt; utf8fs scan --json d/f.txt | grep -q '"decided":"pin"'`,
		},
		"outranks the saved form": {files: justGBK, script: "echo 巨 > f.c; utf8fs pin f.c big5", want: wants{"f.c": inForm("big5,crlf", "操\n")}},
		"follows convert": {
			files: source, script: "utf8fs pin d/f.txt big5; utf8fs convert --to gbk d/f.txt", want: wants{"d/f.txt": inForm("gbk", big5.view)},
		},
		"contradicted": {
			files: source, want: wants{"d/f.txt": asIs(mounttest.Japanese)},
			script: "utf8fs pin d/f.txt big5; printf %s '" + mounttest.Japanese + `' > "$SRC/d/f.txt"; cat d/f.txt; utf8fs log --json . | grep -q pin-ignored`,
		},
		"outranks a NUL": {
			files: files{"f.rtf": gbkFile.stored + "\x00"}, script: "utf8fs pin f.rtf gbk; sed -i s/80/90/ f.rtf", want: wants{"f.rtf": gbkFile.with("80", "90").plus(asIs("\x00"))},
		},
		"an ASCII file":         {files: files{"f.md": "a\n"}, script: "cat f.md; utf8fs pin f.md big5; echo 操 >> f.md", want: wants{"f.md": inForm("big5", "a\n操\n")}},
		"a copy reads the same": {files: source, script: "utf8fs pin d/f.txt koi8-r; cp d/f.txt copy; cmp copy d/f.txt", later: `cmp copy d/f.txt; cmp "$SRC/copy" "$SRC/d/f.txt"`},
	})
}

func TestUndecided(t *testing.T) {
	source := files{"f.txt": doubtful.stored}
	play(t, map[string]scenario{
		"ASCII edits work": {
			files: source, script: "sed -i s/80/90/ f.txt; echo b >> f.txt; cp f.txt copy.txt",
			want: wants{"f.txt": doubtful.with("80", "90").plus(asIs("b\n")), "copy.txt": doubtful.with("80", "90").plus(asIs("b\n"))},
		},
		"other text is refused": {
			files: source, want: wants{"f.txt": doubtful}, refusal: records.Undecided,
			script: `refused 'echo é >> f.txt'; refused 'sed -i s/80/é/ f.txt'; refused 'echo é > f.txt'
				same "$(utf8fs log --json . | grep '"candidates":\[{"encoding":.*"sample":' | grep -c 'utf8fs pin')" 3`,
		},
		"a pin after an ASCII edit": {
			files: source, script: "sed -i s/80/90/ f.txt; utf8fs pin . gbk", want: wants{"f.txt": inForm("gbk", "a = 90 档\n")},
		},
		"guess": {files: source, flags: []string{"--guess"}, script: `refused 'LC_ALL=C grep -q $'"'\364\217'"' f.txt'; cat f.txt > ../t; cat ../t >> f.txt
			same "$(uniq "$SRC/f.txt" | wc -l)" 1`},
	})
}

func TestFormOfNewText(t *testing.T) {
	t.Parallel()
	const text = "// 新增\n"
	plain, gbkLF := asIs(text), inForm("gbk", text)
	declared := func(format, name string) sides {
		return sides{strings.Replace(format, "ENC", "utf-8", 1) + text, strings.Replace(format, "ENC", name, 1) + gbkLF.stored}
	}
	for flags, rows := range map[string]map[string]struct{ asNew, afterASCII sides }{
		"": {
			"a.c": {gbkLine, gbkLF}, "deep/er/a.C": {gbkLine, gbkLF}, "a.h": {plain, plain}, "Makefile": {plain, plain},
			".a.c": {plain, plain}, ".cache/a.c": {plain, plain}, "vendor/a.c": {plain, plain}, "x/node_modules/y/a.c": {plain, plain},
			"site-packages/a.c": {plain, plain}, "target/a.c": {plain, plain}, "dist/a.c": {plain, plain},
		},
		"--new-files utf-8": {"a.c": {plain, gbkLF}},
		"--eol keep":        {"a.c": {gbkLF, gbkLF}},
		"--encoding gbk": {
			"a.h": {gbkLF, gbkLF}, "a.json": {plain, plain}, "a.toml": {plain, plain}, "a.yaml": {plain, plain}, "a.yml": {plain, plain},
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
	play(t, map[string]scenario{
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
		"a folder made again":      {files: files{"d/f.c": gbkFile.stored}, script: "rm -r d; mkdir d; echo '// 新增' > d/f.c", want: wants{"d/f.c": gbkLine}},
		"removed, then made empty": {files: justGBK, script: "rm f.c; touch f.c", want: wants{"f.c": {}}},
		"removed, then binary":     {files: justGBK, script: `rm f.c; printf 'a\0\377\n' > f.c`, want: wants{"f.c": asIs("a\x00\xff\n")}},
		"removed long before":      {files: justGBK, script: "rm f.c; sleep 5.2; echo ✅ > f.c", want: wants{"f.c": asIs("✅\n")}},
		"the umask":                {script: `umask 002; touch a; mkdir d; umask 077; touch b; same "$(cd "$SRC"; stat -c %a a d b | xargs)" '664 775 600'`},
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

func TestSavedFormLasts(t *testing.T) {
	const short = "echo 状态 > f.c; " // in GBK this is valid UTF-8 too
	saved := inGBK("状态\n")
	play(t, map[string]scenario{
		"chmod and touch":  {files: justGBK, script: short + "chmod 600 f.c; touch -d 2001-01-01 f.c", want: wants{"f.c": saved}},
		"rename":           {files: justGBK, script: short + "mkdir d; mv f.c d/g.md; mv d e", want: wants{"e/g.md": saved}},
		"link":             {files: justGBK, script: short + "ln f.c g.md; rm f.c", want: wants{"g.md": saved}},
		"behind the mount": {files: justGBK, script: short + `cd "$SRC"; chmod 600 f.c; touch f.c; mv f.c g.c`, want: wants{"g.c": saved}},
		"the same bytes put back": {
			files: justGBK, script: short + `cd "$SRC"; cp f.c ../f; rm f.c; cp ../f f.c`, want: wants{"f.c": saved},
		},
		"new content": {files: justGBK, script: short + `echo 'wait 5 µs' > "$SRC/f.c"`, want: wants{"f.c": asIs("wait 5 µs\n")}},
		"became ASCII": {
			files: justGBK, script: "echo a > f.c", want: wants{"f.c": inGBK("a\n")},
			later: `refused 'echo ✅ >> f.c'; echo 新 >> f.c; printf 'a\r\n\320\302\r\n' | cmp - "$SRC/f.c"`,
		},
		"lost its line ends": {files: justGBK, script: "printf a > f.c", later: `echo >> f.c; printf 'a\r\n' | cmp - "$SRC/f.c"`},
		"emptied utf-16": {
			files: files{"f.c": inForm("utf-16be,bom,crlf", "a\n").stored}, script: "truncate -s 0 f.c",
			later: `echo b > f.c; printf '\376\377\0b\0\r\0\n' | cmp - "$SRC/f.c"`,
		},
		"utf-8 that became ASCII": {
			files: amongGBK(files{"f.c": mounttest.Chinese}), script: "echo a > f.c", later: `echo ✅ >> f.c; printf 'a\n✅\n' | cmp - "$SRC/f.c"`,
		},
		"a plain file written with CRLF and a BOM": {
			files: files{"f.c": mounttest.Chinese, "g.c": "a\n"}, script: `printf '\ufeffé\r\n' > f.c; sed -i 's/$/\r/' g.c; sed -i s/é/è/ f.c`,
			want: wants{"f.c": asIs("\ufeffè\r\n"), "g.c": asIs("a\r\n")},
		},
		"a converted file written with CRLF and a BOM": {
			files: files{"f.c": gbkFile.stored, "b.c": "\ufeffa\r\n"}, script: `printf '\ufeff新增\r\n' | tee f.c b.c`,
			want: wants{"f.c": inGBK("新增\n"), "b.c": inForm("utf-8,bom,crlf", "新增\n")},
		},
	})
}
