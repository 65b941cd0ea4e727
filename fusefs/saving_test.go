package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/internal/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

func TestSplice(t *testing.T) {
	mixed := sides{"a\nb\nc\nd\ne\nf\n", "a\r\nb\r\nc\r\nd\ne\nf\n"}
	duplicates := sjisFile.plus(sides{"x 髙 ≒ x\n", "x \xee\xe0 \x87\x90 x\r\n"})
	play(t, map[string]scenario{
		"new lines take the ending around them": {
			files: files{"f.c": mixed.stored}, script: "sed -i -e 1a1 -e 5a5 f.c",
			want: wants{"f.c": {"a\n1\nb\nc\nd\ne\n5\nf\n", "a\r\n1\r\nb\r\nc\r\nd\ne\n5\nf\n"}},
		},
		"within a line": {files: files{"f.c": duplicates.stored}, script: "sed -i s/x/yy/g f.c", want: wants{"f.c": duplicates.with("x ", "yy ").with(" x", " yy")}},
		"a moved line": {
			files: justGBK, script: "sed -i '1{h;d};$G' f.c", want: wants{"f.c": inGBK(mounttest.Chinese).plus(euroLine)},
		},
		"new text has the codes of Windows": {
			files: files{"f.c": duplicates.stored}, script: "echo 髙 >> f.c", want: wants{"f.c": duplicates.plus(sides{"髙\n", "\xfb\xfc\r\n"})},
		},
		"an escape is its byte": {files: justGBK, script: `printf '\U0010feff\n' >> f.c`, want: wants{"f.c": gbkFile.plus(sides{"\U0010feff\n", "\xff\r\n"})}},
		"text after a cut character": {
			files: files{"f.c": gbkFile.stored + "\xb6"}, script: "refused 'echo abc >> f.c'",
			want: wants{"f.c": gbkFile.plus(sides{"\U0010feb6", "\xb6"})}, refusal: "unfaithful",
		},
		"truncate":       {files: justGBK, script: "truncate -s 7 f.c", want: wants{"f.c": euroLine}},
		"truncate(2)":    {files: justGBK, script: python("os.truncate('f.c', 7)"), want: wants{"f.c": euroLine}},
		"patch one byte": {files: justGBK, script: "printf '#' | dd of=f.c bs=1 seek=2 conv=notrunc status=none", want: wants{"f.c": sides{"//#€\n", "//#\xa2\xe3\r\n"}.plus(inGBK(mounttest.Chinese))}},
		"through a symlink": {
			files: justGBK, script: "ln -s f.c l.md; echo '// 新增' >> l.md; [ -L l.md ]", want: wants{"f.c": gbkFile.plus(gbkLine)},
		},
		"sort onto itself": {files: files{"f.c": inGBK("b 读取配置文件\na 检查每一个参数\n").stored}, script: "sort -o f.c f.c", want: wants{"f.c": inGBK("a 检查每一个参数\nb 读取配置文件\n")}},
		"fallocate first": {
			files: justGBK, want: wants{"f.c": gbkLine},
			script: python("with open('f.c', 'wb') as f: os.posix_fallocate(f.fileno(), 0, 10); f.write('// 新增\\n'.encode())"),
		},
		"pieces out of order": {
			files: justGBK, want: wants{"f.c": gbkLine},
			script: python("with open('f.c', 'wb') as f: t = '// 新增\\n'.encode(); os.pwrite(f.fileno(), t[5:], 5); os.pwrite(f.fileno(), t[:5], 0)"),
		},
		"a character cut between two closes": {
			files: justGBK, script: `{ /bin/printf '// \346'; /bin/printf '\226\260增\n'; } > f.c`, want: wants{"f.c": gbkLine},
		},
		"a CRLF cut between two closes": {
			files: justGBK, script: `{ /bin/printf '// 新增\r'; /bin/printf '\n'; } >> f.c`, want: wants{"f.c": gbkFile.plus(gbkLine)},
		},
		"a large write": {
			files: justGBK, script: python("with open('f.c', 'w+b') as f: f.write('新增\\n'.encode() * 400_000)"),
			want: wants{"f.c": inGBK(strings.Repeat("新增\n", 400_000))},
		},
		"every way to empty": {
			files: justGBK, want: wants{"f.c": {}},
			script: `for empty in '> f.c' '/bin/true > f.c' "dash -c ': > f.c'" 'cp /dev/null f.c' '{ /bin/true; /bin/true; } > f.c' 'sed -i d f.c' '(: & wait) > f.c'; do
				echo 新 > f.c; eval "$empty"; same "$empty $(wc -c < "$SRC/f.c")" "$empty 0"; done`,
		},
		"sendfile and writev": {
			files: justGBK, setUp: "printf '// 新' > ../new", want: wants{"f.c": gbkLine},
			script: python("f = os.open('f.c', os.O_WRONLY | os.O_TRUNC)\nos.sendfile(f, os.open('../new', os.O_RDONLY), 0, 99)\nos.writev(f, [b'\\xe5', b'\\xa2\\x9e\\n'])"),
		},
		"synchronous writes": {
			files: justGBK, want: wants{"f.c": gbkLine},
			script: python("f = os.open('f.c', os.O_RDWR | os.O_TRUNC | os.O_SYNC)\nfor b in '// 新增\\n'.encode(): os.write(f, bytes([b]))\nos.close(f)"),
		},
		"fsync before the old tail is cut": {
			files: justGBK, want: wants{"f.c": inGBK("abc\n")},
			script: python("with open('f.c', 'r+b', 0) as f: f.write(b'abc\\n'); os.fsync(f.fileno()); f.truncate()"),
		},
		"a close before the old tail is cut": {
			files: justGBK, want: wants{"f.c": inGBK("abc\n")},
			script: python("with open('f.c', 'r+b', 0) as f: f.write(b'abc\\n'); os.system('true'); f.truncate()"),
		},
		"many closes of a large text": {
			files: justGBK, setUp: "yes '// 新增' | head -n 9000 > ../new || true", script: "{ for _ in 1 2 3 4; do cat ../new; done; echo '// €'; } > f.c",
			want: wants{"f.c": inGBK(strings.Repeat(gbkLine.view, 36_000)).plus(euroLine)},
		},
	})
}

func TestEachEncodingRefusesWhatItLacks(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil)
	for encoding, row := range map[string]struct{ has, lacks string }{
		"gbk": {"读取", "😀"}, "big5": {"讀取", "嘅"}, "iso-8859-1": {"café", "€"}, "windows-1252": {"café", "→"},
		"shift_jis": {"一覧", "–"}, "euc-kr": {"설정", "•"}, "euc-jp": {"一覧", "\u00a0"}, "koi8-r": {"файл", "\ufffd"},
	} {
		t.Run(encoding, func(t *testing.T) {
			file := inForm(encoding, row.has+"\n")
			tree := mount.Folder(t, files{"f.c": file.stored, ".editorconfig": "[*.c]\ncharset = " + encoding + "\n"})
			runChecked(tree, tree.Dir, "fails_with 'Input/output error' '/bin/echo "+row.has+row.lacks+" >> f.c'")
			wantSides(tree, "f.c", file)
			e, column := wantRefusal(tree, "unmappable"), len([]rune(row.has))+1
			if e.Path != "f.c" || e.Line != 2 || e.Column != column || e.Char != records.CharName([]rune(row.lacks)[0]) ||
				e.Encoding != encoding || e.Program != "echo" || !strings.Contains(e.Hint, "convert") {
				t.Errorf("the entry is %+v", e)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	unchanged := func(reason records.Reason, script string) scenario {
		return scenario{files: justGBK, script: script, want: wants{"f.c": gbkFile}, refusal: reason}
	}
	play(t, map[string]scenario{
		"legacy bytes":              unchanged("not-utf8", `refused "printf '\320\302\n' > f.c"; refused "printf '\320\302\n' >> f.c"`),
		"legacy bytes by rename":    unchanged("not-utf8", `printf '\320\302\324\366\n' > t; refused 'mv t f.c'`),
		"a cut character":           unchanged("not-utf8", `printf 'a\346\226' > f.c || true; soon 'utf8fs log . | grep -q refused'`),
		"truncating in a character": unchanged("not-utf8", `refused 'truncate -s 4 f.c'`),
		"after earlier closes":      unchanged("unmappable", `refused '{ /bin/echo a; /bin/echo 新; echo ✅; /bin/echo b; } > f.c'`),
		"after a pause":             unchanged("unmappable", `refused '{ /bin/echo a; sleep 1.2; echo ✅; } > f.c'`),
		"after a pause, made anew":  unchanged("unmappable", `rm f.c; refused '{ /bin/echo a; sleep 1.2; echo ✅; } > f.c'`),
		"late in a large write":     unchanged("unmappable", `refused "{ yes 新增 | head -n 400000; echo ✅; } > f.c"`),
		"moved aside, then renamed": unchanged("unmappable", `mv f.c f.old; echo ✅ > t; refused 'mv t f.c'`),
		"removed, then linked":      unchanged("unmappable", `rm f.c; echo ✅ > t; refused 'ln t f.c'`),
		"a refused file is not moved over another": {
			files: amongGBK(files{"f.c": gbkFile.stored, "u.md": "é\n"}), want: wants{"f.c": gbkFile, "u.md": asIs("é\n")}, refusal: "unmappable",
			script: `refused 'echo ✅ > t.c'; refused 'mv t.c f.c'; refused 'mv t.c u.md'`,
		},
		"the next save works": {
			files: justGBK, script: `refused 'echo ✅ > f.c'; echo '// 新增' >> f.c; mv f.c g.c`, want: wants{"g.c": gbkFile.plus(gbkLine)}, refusal: "unmappable",
		},
		"mode and time stay": unchanged("unmappable", `chmod 751 f.c; touch -d 2001-01-01 f.c; was=$(stat -c '%a %Y' f.c); echo ✅ > ../new
			for save in 'cat ../new > f.c' 'install ../new f.c' 'sed -i.bak s/80/✅/ f.c' 'sed -i s/80/✅/ f.c'; do
				refused "$save"; same "$save $(stat -c '%a %Y' "$SRC/f.c")" "$save $was"; done`),
		"xattrs stay": unchanged("unmappable", `setfattr -n user.note -v kept f.c; echo ✅ > ../new; refused 'install ../new f.c'
			same "$(xattr user.note "$SRC/f.c")" kept`),
		"flushed appends stay": {
			files: justGBK, script: `refused "{ /bin/echo '// 新增'; echo ✅; } >> f.c"`, want: wants{"f.c": gbkFile.plus(gbkLine)}, refusal: "unmappable",
		},
		"the xattrs answer, unlisted": unchanged("unmappable", `same "$(xattr user.utf8fs.encoding f.c)" gbk; refused 'xattr user.utf8fs.refusal f.c'
			refused 'echo a–b〜 > f.c'; xattr user.utf8fs.refusal f.c | grep -q 'U+301C.*～.*--fold'
			same "$(getfattr -d -m - f.c "$SRC/f.c")" ''; cp -a f.c ../copy; same "$(getfattr -d -m - ../copy)" ''`),
		"one terabyte": unchanged(records.TooLarge, `fails_with 'too large' 'truncate -s 1T f.c'
			fails_with 'too large' 'echo a | dd of=f.c bs=1 seek=1T conv=notrunc'; fails_with 'too large' 'fallocate -l 1T f.c'`),
		"a plain file has no limit": {files: files{"a.bin": "\x00"}, script: `truncate -s 1T a.bin; same "$(stat -c %s a.bin)" $((1 << 40)); rm a.bin`},
		"a log of the user's choice": {
			files: justGBK, script: `cd ..; utf8fs mount src other --log own.log; refused 'echo ✅ > other/f.c'; utf8fs unmount other; grep -q U+2705 own.log`,
		},
		"the state is private": unchanged("unmappable", `cp f.c ../was; sed -i 1d f.c; utf8fs undo f.c; refused 'echo ✅ > f.c'
			same "$(find "$XDG_STATE_HOME/utf8fs" -perm /077)" ''; same "$(ls -A "$SRC")" f.c`),
		"by a child, after its parent closed": unchanged("unmappable", python(`import subprocess
with open('f.c', 'w') as f: child = subprocess.Popen('read x; echo ✅', shell=True, stdin=subprocess.PIPE, stdout=f)
assert open(os.environ['SRC'] + '/f.c', 'rb').read()
child.communicate(b'\n')
assert child.returncode`)),
		"in a sandbox":                          unchanged("unmappable", `refused "bwrap --dev-bind / / --unshare-pid --proc /proc bash -c '{ /bin/true; /bin/echo a; echo ✅; } > f.c'"`),
		"a binary file by rename":               unchanged("not-utf8", `cp /bin/true t; refused 'mv t f.c'; refused 'cp t f.c'`),
		"a NUL with other text":                 unchanged("unmappable", `printf '✅\0' > t; refused 'mv t f.c'; refused 'cp t f.c'`),
		"the reason of a rename":                unchanged("unmappable", `refused 'sed -i s/80/✅/ f.c'; xattr user.utf8fs.refusal f.c | grep -q '^f.c:3:13: '`),
		"twice in a row":                        unchanged("unmappable", `echo ✅ > ../new; for _ in 1 2 3; do refused 'install ../new f.c'; done; refused 'sed -i.bak s/80/✅/ f.c'; mv f.c.bak f.c`),
		"the program removes its failed output": unchanged("unmappable", `mv f.c f.c~; refused 'echo ✅ > f.c'; rm f.c; mv f.c~ f.c`),
		"flushed appends to a new file stay": {
			files: amongGBK(nil), script: `refused "{ /bin/echo '// 新增'; echo ✅; } >> a.c"`, want: wants{"a.c": gbkLine}, refusal: "unmappable",
		},
		"more than a copy": {
			files: amongGBK(files{"u.md": "✅\n"}), script: `refused '{ cat u.md; echo a; } > a.c'`, refusal: "unmappable",
		},
		"less than a copy": {
			files: amongGBK(files{"u.md": "✅\nb\n"}), refusal: "unmappable", script: `refused 'head -n 1 u.md > a.c'`,
		},
		"a temp file is not hidden by its target's absence": {
			files: amongGBK(nil), script: `echo ✅ > t; refused 'mv t a.c'; refused 'ln t a.c'`, want: wants{"t": asIs("✅\n")}, gone: []string{"a.c"}, refusal: "unmappable",
		},
	})
}

func TestMoves(t *testing.T) {
	two := files{"f.c": gbkFile.stored, "j.c": sjisFile.stored, "u.md": "✅\n"}
	play(t, map[string]scenario{
		"an old file keeps its bytes":       {files: two, script: "mv j.c f.c", want: wants{"f.c": sjisFile}, gone: []string{"j.c"}},
		"an old plain file keeps its bytes": {files: two, script: "mv u.md f.c", want: wants{"f.c": asIs("✅\n")}},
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
		"a copy to a name that was just freed": {files: two, script: "cp j.c t; rm f.c; mv t f.c", want: wants{"f.c": sjisFile}},
		"a copy in place of a removed file":    {files: two, script: "install j.c f.c; install u.md j.c", want: wants{"f.c": sjisFile, "j.c": asIs("✅\n")}},
		"a copy over a file is a save":         {files: two, script: "cp j.c f.c; cp j.c t; mv t u.md", want: wants{"f.c": inGBK(sjisFile.view), "u.md": asIs(sjisFile.view)}},
		"over a symlink":                       {files: two, script: "ln -s f.c l; echo ✅ > t; mv t l", want: wants{"f.c": gbkFile, "l": asIs("✅\n")}},
		"a file from outside the view":         {files: two, script: `echo ✅ > "$SRC/t"; mv t f.c`, want: wants{"f.c": asIs("✅\n")}},
		"a file that took a new name is no temp file for long": {
			files: amongGBK(nil), script: "echo 新增 > a.md; sleep 5.2; mv a.md a.c", want: wants{"a.c": asIs("新增\n")},
		},
		"a short file keeps its reading": {
			files: amongGBK(files{"f.c": inGBK("// 状态\n").stored}), script: "mkdir vendor; cp f.c vendor/copy.md; mv f.c vendor",
			want: wants{"vendor/f.c": inGBK("// 状态\n"), "vendor/copy.md": inGBK("// 状态\n")},
		},
	})
}

func TestCopies(t *testing.T) {
	t.Parallel()
	originals := wants{
		"a.c": gbkFile, "same-view.c": inForm("gb18030", gbkFile.view), "damaged.c": gbkFile.plus(sides{"\U0010feb6 \n", "\xb6 \r\n"}),
		"utf8.c": asIs("// ✅\n"), "ascii.c": asIs("int a;\n"), "crlf.txt": inGBK("a\nb\n"), "jp.c": sjisFile, "empty.c": {},
		"wide.rc": inForm("utf-16le,bom,crlf", "é\n"), "bom.c": inForm("utf-8,bom", "é\n"), "only-bom.c": {"", "\ufeff"}, "binary.c": asIs("a\r\n\x00\x01\x02\xff"),
		"large.c": inGBK(strings.Repeat(mounttest.Chinese, 9000)).plus(euroLine), "large-utf8.c": asIs("✅\n" + strings.Repeat(mounttest.Chinese, 9000)),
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
		"read all": python("os.mkdir('e')\nfor n in os.listdir('d'):\n with open('d/' + n, 'rb') as f: t = f.read()\n with open('e/' + n, 'wb') as f: f.write(t)"),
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
			s.play(t)
		})
	}
}

func TestOptions(t *testing.T) {
	jp, fold, keep := files{"f.c": sjisFile.stored}, []string{"--fold"}, []string{"--eol", "keep"}
	kept := func(text string) sides { return inForm("gbk", text) }
	crlf := strings.ReplaceAll(mounttest.Chinese, "\n", "\r\n")
	play(t, map[string]scenario{
		"fold, in every pattern": {
			files: jp, flags: fold, want: wants{"f.c": sjisFile.with("80", "8-0").with("int sort", "int - sort").plus(inSJIS("“1～2”\n"))},
			script: `sed -i s/80/8–0/ f.c; sed -i.bak 's/int sort/int – sort/' f.c; echo “1〜2” >> f.c; same "$(utf8fs log --json . | grep -c '"folded"')" 3`,
		},
		"fold, with many writes": {
			files: jp, flags: fold, script: `{ /bin/echo a–b; /bin/echo c–d; echo 表; } > f.c`, want: wants{"f.c": inSJIS("a-b\nc-d\n表\n")},
		},
		"fold, while appending": {
			files: jp, flags: fold, script: `{ /bin/echo a–b; /bin/echo c–d; echo 表; } >> f.c`, want: wants{"f.c": sjisFile.plus(inSJIS("a-b\nc-d\n表\n"))},
		},
		"fold refuses the rest": {files: jp, flags: fold, script: "refused 'echo –✅ >> f.c'", want: wants{"f.c": sjisFile}, refusal: "unmappable"},
		"fold leaves unicode": {
			files: files{"f.c": "\ufeffa\n"}, flags: fold, script: "echo – | tee -a f.c new.txt", want: wants{"f.c": inForm("utf-8,bom", "a\n–\n"), "new.txt": asIs("–\n")},
		},
		"eol keep": {
			files: files{"f.c": kept(crlf).stored, "a.txt": "a\r\n"}, flags: keep, script: `printf '新\r\n增\n' >> f.c; sed -i s/80/90/ f.c`,
			want: wants{"f.c": kept(crlf+"新\r\n增\n").with("80", "90"), "a.txt": asIs("a\r\n")},
		},
		"eol keep, after a save without it": {
			files: justGBK, script: `echo 新 > f.c; cd ..; utf8fs mount src other --eol keep; got=$(cat other/f.c); utf8fs unmount other; same "$got" $'新\r'`,
		},
		"a save with eol keep, then none": {
			files: justGBK, script: `cd ..; utf8fs mount src other --eol keep; sed -i s/80/90/ other/f.c; utf8fs unmount other`, want: wants{"f.c": gbkFile.with("80", "90")},
		},
		"raw-for": {
			files: justGBK, flags: []string{"--raw-for", "cmp,dd", "--raw-for", "stat"}, want: wants{"f.c": gbkFile, "j.c": sjisFile},
			setUp: "printf %s '" + mounttest.Japanese + `' | sed 's/$/\r/' | iconv -t cp932 > ../jp`,
			script: `for _ in 1 2; do grep -q 读取 f.c; cmp f.c "$SRC/f.c"; same "$(stat -c %s f.c)" "$(wc -c < "$SRC/f.c")"; done
				cp f.c j.c; dd if=../jp of=j.c status=none`,
		},
		"raw-for, read-only": {
			files: justGBK, flags: []string{"--raw-for", "cmp", "--read-only"}, script: `for _ in 1 2; do grep -q 读取 f.c; cmp f.c "$SRC/f.c"; done`,
		},
	})
}

func TestUndo(t *testing.T) {
	undone := func(save string) scenario {
		return scenario{files: justGBK, script: save + "; utf8fs undo f.c", want: wants{"f.c": gbkFile}}
	}
	play(t, map[string]scenario{
		"overwrite":    undone("echo 新 > f.c"),
		"many closes":  undone("{ /bin/echo a; /bin/echo b; } > f.c"),
		"append":       undone("echo 新 >> f.c"),
		"many appends": undone("{ /bin/echo a; /bin/echo b; } >> f.c"),
		"emptied":      undone(": > f.c"),
		"rename":       undone("sed -i 1d f.c"),
		"rename aside": undone("sed -i.bak 1d f.c"),
		"unlink":       undone("echo 新 > ../new; install ../new f.c"),
		"after chmod":  undone("sed -i 1d f.c; chmod 600 f.c; touch f.c"),
		"hard link":    undone("ln f.c twin; echo 新 > f.c"),
		"after a refusal": {
			files: justGBK, script: "sed -i 1d f.c; refused '{ /bin/echo a; echo ✅; } > f.c'; utf8fs undo f.c", want: wants{"f.c": gbkFile}, refusal: "unmappable",
		},
		"the last save only": {files: justGBK, script: "sed -i s/80/90/ f.c; sed -i 1d f.c; utf8fs undo f.c", want: wants{"f.c": gbkFile.with("80", "90")}},
		"changed since": {
			files: justGBK, script: `sed -i s/80/90/ f.c; printf 'a\r\n' >> "$SRC/f.c"; refused 'utf8fs undo f.c'`, want: wants{"f.c": gbkFile.with("80", "90").plus(inGBK("a\n"))},
		},
		"forgotten":                      {files: justGBK, script: "echo '// 新增' > f.c; utf8fs undo --forget f.c; refused 'utf8fs undo f.c'", want: wants{"f.c": gbkLine}},
		"an ASCII file that gained text": {files: amongGBK(files{"f.c": "a\n"}), script: "echo 新 >> f.c; utf8fs undo f.c", want: wants{"f.c": asIs("a\n")}},
		"the form comes back too":        {files: justGBK, script: "echo 状态 > f.c; echo a > f.c; utf8fs undo f.c", want: wants{"f.c": inGBK("状态\n")}},
		"after a save of the same text":  undone("sed -i 1d f.c; sed -i s/absent// f.c"),
		"after a rename":                 {files: justGBK, script: "sed -i 1d f.c; mv f.c g.c; utf8fs undo g.c", want: wants{"g.c": gbkFile}},
	})
}
