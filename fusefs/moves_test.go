package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestMoves(t *testing.T) {
	two := files{"f.c": gbkFile.stored, "j.c": sjisFile.stored, "u.md": "✅\n"}
	playAndRemount(t, map[string]scenario{
		"an old file keeps its bytes": {files: two, script: "mv j.c f.c", want: wants{"f.c": sjisFile}, gone: []string{"j.c"}},
		"an old plain file is a save": {files: two, script: "refused 'mv u.md f.c'", want: wants{"f.c": gbkFile}, refusal: "unmappable"},
		"a swap with a plain file":    {files: two, script: "mv f.c t; mv u.md f.c; mv t u.md", want: wants{"f.c": asIs("✅\n"), "u.md": gbkFile}},
		"an edited file is no temp file": {
			files: two, script: "sed -i s/80/90/ j.c; echo a >> j.c; mv j.c f.c", want: wants{"f.c": sjisFile.with("80", "90").plus(inSJIS("a\n"))},
		},
		"a file saved by unlink is no temp file": {
			files: two, script: "sed -i.bak s/80/90/ j.c; mv j.c f.c", want: wants{"f.c": sjisFile.with("80", "90")},
		},
		"a swap of names":         {files: two, script: "mv f.c t; mv j.c f.c; mv t j.c", want: wants{"f.c": sjisFile, "j.c": gbkFile}},
		"a copy to a free name":   {files: amongGBK(two), script: "cp j.c t; mv t new.c; cp u.md t; mv t u.c", want: wants{"new.c": sjisFile, "u.c": asIs("✅\n")}},
		"a backup moved back":     {files: two, script: "cp f.c f.bak; sed -i 1d f.c; mv f.bak f.c", want: wants{"f.c": gbkFile}},
		"sed's backup moved back": {files: two, script: "sed -i.bak 1d f.c; mv f.c.bak f.c", want: wants{"f.c": gbkFile}},
		"an edited copy is a save": {
			files: two, script: "cp f.c t; sed -i s/80/90/ t; echo '// 新增' >> t; mv t f.c", want: wants{"f.c": gbkFile.with("80", "90").plus(gbkLine)},
		},
		"a filter's output":  {files: two, script: "grep -v limit f.c > t; mv t f.c", want: wants{"f.c": gbkFile.with("int limit = 80;\r\n", "").with("int limit = 80;\n", "")}},
		"onto a plain file":  {files: amongGBK(two), script: "echo 新增 > t.c; mv t.c u.md", want: wants{"u.md": asIs("新增\n")}},
		"to a plain name":    {files: amongGBK(nil), script: "echo 新增 > t.c; mv t.c new.md", want: wants{"new.md": asIs("新增\n")}},
		"an empty temp file": {files: two, script: ": > t; mv t f.c; same \"$(cat f.c)\" ''; echo '// 新增' >> f.c", want: wants{"f.c": gbkLine}},
		"renamed twice":      {files: two, script: "echo '// 新增' > t; mv t t2; mv t2 f.c", want: wants{"f.c": gbkLine}},
		"a read-only temp file": {
			files: two, script: `chmod 444 f.c; sed -i s/80/90/ f.c; same "$(stat -c %a "$SRC/f.c")" 444`, want: wants{"f.c": gbkFile.with("80", "90")},
		},
		"a folder":         {files: amongGBK(nil), script: "mkdir .t; echo ✅ > .t/a.c; mv .t d", want: wants{"d/a.c": asIs("✅\n")}},
		"out of the mount": {files: two, script: `mv f.c ../out; grep -q 读取 ../out`, gone: []string{"f.c"}},
		"exchange": {
			files: two, want: wants{"f.c": sjisFile, "j.c": gbkFile},
			script: python("import ctypes\nassert ctypes.CDLL(None).renameat2(-100, b'f.c', -100, b'j.c', 2) == 0"),
		},
		"exchange with a temp file": {
			files: two, want: wants{"f.c": gbkLine, "t": gbkFile},
			script: "echo '// 新增' > t; " + python("import ctypes\nassert ctypes.CDLL(None).renameat2(-100, b't', -100, b'f.c', 2) == 0"),
		},
		"a copy to a name that was just freed":    {files: two, script: "cp j.c t; rm f.c; mv t f.c", want: wants{"f.c": sjisFile}},
		"a copy in place of a removed file":       {files: two, script: "install j.c f.c", want: wants{"f.c": sjisFile}},
		"a plain copy in place of a removed file": {files: two, script: "refused 'install u.md j.c'", want: wants{"j.c": sjisFile}, refusal: "unmappable"},
		"a copy over a file is a save":            {files: two, script: "cp j.c f.c; cp j.c t; mv t u.md", want: wants{"f.c": inGBK(sjisFile.view), "u.md": asIs(sjisFile.view)}},
		"over a symlink":                          {files: two, script: "ln -s f.c l; echo ✅ > t; mv t l", want: wants{"f.c": gbkFile, "l": asIs("✅\n")}},
		"a file from outside the view":            {files: two, script: `echo '// 新增' > "$SRC/t"; mv t f.c`, want: wants{"f.c": gbkLine}},
		"a short file keeps its reading": {
			files: amongGBK(files{"f.c": inGBK("// 状态\n").stored}), script: "mkdir vendor; cp f.c vendor/copy.md; mv f.c vendor",
			want: wants{"vendor/f.c": inGBK("// 状态\n"), "vendor/copy.md": inGBK("// 状态\n")},
		},
		"mktemp, then a copy": {files: two, script: "t=$(mktemp -p .); cp j.c $t; mv $t new.txt", want: wants{"new.txt": sjisFile}},
		"mktemp, then text":   {files: two, script: "t=$(mktemp -p .); echo '// 新增' >> $t; chmod 644 $t; cat $t; mv $t f.c", want: wants{"f.c": gbkLine}},
		"a temp file that is edited first": {
			files: two, script: "echo '// 旧' > t; sed -i s/旧/新/ t; sed -i.bak s/新/新增/ t; mv t f.c", want: wants{"f.c": gbkLine},
		},
		"a temp file with CRLF and a BOM": {files: two, script: `printf '\ufeff// 新增\r\n' > t; mv t f.c`, want: wants{"f.c": gbkLine}},
		"an edited copy keeps its form at a free name": {
			files: two, script: "cp f.c t; sed -i s/80/90/ t; mv t g.md", want: wants{"g.md": gbkFile.with("80", "90")},
		},
		"a copy that is added to, to a free name": {files: two, script: "cp f.c g.c; echo '// 新增' >> g.c; mv g.c h.c", want: wants{"h.c": gbkFile.plus(gbkLine)}},
	})
}

func TestCopies(t *testing.T) {
	t.Parallel()
	originals := wants{
		"a.c": gbkFile, "same-view.c": inForm("gb18030", gbkFile.view), "damaged.c": gbkFile.plus(sides{"\U0010feb6 \n", "\xb6 \r\n"}),
		"utf8.c": asIs("// ✅\n"), "ascii.c": asIs("int a;\n"), "crlf.txt": inGBK("a\nb\n"), "jp.c": sjisFile, "empty.c": {},
		"wide.rc": inForm("utf-16le,bom,crlf", "é\n"), "bom.c": inForm("utf-8,bom", "é\n"), "only-bom.c": {"", "\ufeff"}, "binary.c": asIs("a\r\n\x00\x01\x02\xff"),
		"large.c": inGBK(strings.Repeat(mounttest.Chinese, 1200)).plus(euroLine), "large-utf8.c": asIs("✅\n" + strings.Repeat(mounttest.Chinese, 1200)),
		"decl.py": {"# coding: utf-8\n# 新增\n", "# coding: GBK\r\n# \xd0\xc2\xd4\xf6\r\n"},
	}
	source := amongGBK(nil)
	for name, file := range originals {
		source["d/"+name] = file.stored
	}
	for name, script := range map[string]string{
		"cp":       `mkdir e; for f in d/*; do cp $f e; done`,
		"cp -r":    "cp -r d e",
		"cp -a":    "cp -a d e",
		"cp -l":    "cp -rl d e",
		"cat":      `mkdir e; for f in d/*; do cat $f > e/${f#d/}; done`,
		"install":  "install -D -t e d/*",
		"copytree": python("shutil.copytree('d', 'e')"),
		"node":     `node -e 'require("fs").cpSync("d", "e", {recursive: true})'`,
		"tar":      "mkdir e; tar -cf - -C d . | tar -xf - -C e",
		"rsync":    "rsync -a d/ e",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{files: source, script: script, want: wants{}}
			for name, file := range originals {
				s.want["e/"+name] = file
			}
			if strings.Contains(script, "tar") {
				delete(s.want, "e/only-bom.c") // tar never opens a file whose size is 0
			}
			s.play(t)
		})
	}
}
