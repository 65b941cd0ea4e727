package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestReplaceStoresWhatTheMountStores(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil)
	for name, stored := range map[string]string{
		"legacy": gbkFile.stored + "old\r\n", "ASCII": "old\n", "ASCII with CRLF": "old\r\n", "plain": "old é\n", "a BOM": "\ufeffold\r\n",
		"UTF-16": inForm("utf-16le,bom,crlf", "old\n").stored, "declared": "old\n# coding: gbk\n", "mixed endings": "old\r\nb\nc\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			given := amongGBK(nil)
			for _, i := range "12345" {
				given["a"+string(i)+".c"], given["b"+string(i)+".c"] = stored, stored
			}
			tree := mount.Folder(t, given)
			runChecked(tree, tree.Dir, `i=0; for text in new 中文 $'\ufeff中文' $'中\r\n文\n' $'a\rb'; do
				i=$((i + 1)); was=$(cat a$i.c; echo .); was=${was%.}
				a=$(trap - ERR; printf %s "${was/old/$text}" 2>/dev/null > a$i.c && echo saved || true)
				b=$(trap - ERR; utf8fs replace --fixed old "$text" b$i.c >/dev/null 2>&1 && echo saved || true)
				same "$i $a" "$i $b"; cmp "$SRC/a$i.c" "$SRC/b$i.c"; cmp a$i.c b$i.c
			done; grep -q new b1.c; grep -q 中文 b2.c`)
		})
	}
}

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
		"new text has the file's own codes": {
			files: files{"f.c": duplicates.stored}, script: "echo 髙 >> f.c", want: wants{"f.c": duplicates.plus(sides{"髙\n", "\xee\xe0\r\n"})},
		},
		"or else those of Windows": {
			files: files{"f.c": sjisFile.stored}, script: "echo 髙 >> f.c", want: wants{"f.c": sjisFile.plus(inSJIS("髙\n"))},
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
			files: justGBK, script: python("with open('f.c', 'w+b') as f: f.write('新增\\n'.encode() * 160_000)"),
			want: wants{"f.c": inGBK(strings.Repeat("新增\n", 160_000))},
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
			files: justGBK, setUp: "yes '// 新增' | head -n 7000 > ../new || true", script: "{ for _ in 1 2 3 4; do cat ../new; done; echo '// €'; } > f.c",
			want: wants{"f.c": inGBK(strings.Repeat(gbkLine.view, 28_000)).plus(euroLine)},
		},
		"preallocated": {
			files: amongGBK(justGBK), script: "echo '// 新增' > ../new; for f in f.c a.c; do rsync --preallocate --inplace ../new $f; done; rsync --preallocate ../new b.c",
			want: wants{"f.c": gbkLine, "a.c": gbkLine, "b.c": gbkLine},
		},
		"two opens of one redirect": {files: justGBK, script: "{ /bin/echo '// 新增'; } > f.c 2> f.c", want: wants{"f.c": gbkLine}},
		"read, then added to without O_APPEND": {
			files: justGBK, want: wants{"f.c": gbkFile.plus(gbkLine).plus(gbkLine)},
			script: python("with open('f.c', 'r+') as f: f.read(); f.write('// 新增\\r\\n'); f.flush(); os.fsync(f.fileno()); f.write('// 新增\\n')"),
		},
	})
}
