package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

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
		"fold, in new and ASCII files": {
			files: files{"a.c": "a\n"}, flags: []string{"--fold", "--encoding", "shift_jis"}, script: `printf '表–\u200b\n' | tee -a a.c new.c > t; mv t moved.c`,
			want: wants{"a.c": inForm("shift_jis", "a\n表-\n"), "new.c": inForm("shift_jis", "表-\n"), "moved.c": inForm("shift_jis", "表-\n")},
		},
		"fold does not settle an undecided file": {
			files: files{"f.txt": doubtful.stored}, flags: fold, script: "refused 'echo é >> f.txt'", want: wants{"f.txt": doubtful}, refusal: "undecided",
		},
		"raw-for gets stored names": {
			files: japaneseNames, flags: []string{"--raw-for", "tar,find"},
			script: `ls -R; same "$(find . | sort | od)" "$(cd "$SRC"; find . | sort | od)"; tar -cf ../a.tar .; tar -df ../a.tar -C "$SRC"`,
		},
	})
}
