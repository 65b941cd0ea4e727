package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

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
		"a bad byte":               unchanged("not-utf8", `refused "printf '新增\377\n' > f.c"; refused "printf '新增\377\n' >> f.c"`),
		"a bad byte by rename":     unchanged("not-utf8", `printf '读取配置文件\377\n' > t; refused 'mv t f.c'`),
		"legacy lines after UTF-8": unchanged("not-utf8", `refused "{ echo 新增; printf '\320\302\324\366\n'; } > f.c"`),
		"UTF-8 lines after legacy": unchanged("not-utf8", `refused '{ cat "$SRC/f.c"; echo 读取配置文件; } > f.c'`),
		"another encoding, added":  unchanged("not-utf8", `refused "echo 通信の状態を確認して、問題があれば利用者に知らせます | iconv -t utf-16 >> f.c"`),
		"a cut character":          unchanged("not-utf8", `printf 'a\346\226' > f.c || true; soon 'utf8fs log . | grep -q refused'`),
		"at close, with a namesake open": unchanged("not-utf8", python(`os.mkdir('d')
others = open('d/f.c', 'w'), open('../f.c', 'w'), open('f.c')
f = os.open('f.c', os.O_WRONLY | os.O_TRUNC)
os.write(f, b'a\xe6\x96')
try: os.close(f)
except OSError as e: sys.exit(e.errno != errno.EIO)
sys.exit('close succeeded')`)),
		"truncating in a character": unchanged("not-utf8", `refused 'truncate -s 4 f.c'`),
		"after earlier closes":      unchanged("unmappable", `refused '{ /bin/echo a; /bin/echo 新; echo ✅; /bin/echo b; } > f.c'`),
		"after a pause":             unchanged("unmappable", `refused '{ /bin/echo a; sleep 1.2; echo ✅; } > f.c'`),
		"after a pause, made anew":  unchanged("unmappable", `rm f.c; refused '{ /bin/echo a; sleep 1.2; echo ✅; } > f.c'`),
		"late in a large write":     unchanged("unmappable", `refused "{ yes 新增 | head -n 40000; echo ✅; } > f.c"`),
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
