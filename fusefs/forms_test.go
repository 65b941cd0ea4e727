package fusefs_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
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
	playAndRemount(t, map[string]scenario{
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
	playAndRemount(t, map[string]scenario{
		"ASCII edits work": {
			files: source, script: "sed -i s/80/90/ f.txt; echo b >> f.txt; cp f.txt copy.txt",
			want: wants{"f.txt": doubtful.with("80", "90").plus(asIs("b\n")), "copy.txt": doubtful.with("80", "90").plus(asIs("b\n"))},
		},
		"other text is refused": {
			files: source, want: wants{"f.txt": doubtful}, refusal: records.Undecided,
			script: `refused 'echo é >> f.txt'; refused 'sed -i s/80/é/ f.txt'; refused 'echo é > f.txt'
				same "$(utf8fs log --json . | grep '"candidates":\[{"encoding":.*"sample":' | grep -c 'utf8fs pin')" 3`,
		},
		"an edit reads back although the neighbours have changed": {
			files: files{"f.txt": doubtful.stored, "../g.txt": gbkFile.stored}, want: wants{"f.txt": doubtful.with("80", "90")},
			script: `sed -i s/80/90/ f.txt; for n in 1 2 3 4; do cp ../g.txt "$SRC/g$n.txt"; done`,
		},
		"a pin after an ASCII edit": {
			files: source, script: "sed -i s/80/90/ f.txt; utf8fs pin . gbk", want: wants{"f.txt": inForm("gbk", "a = 90 档\n")},
		},
		"guess": {files: source, flags: []string{"--guess"}, script: `refused 'LC_ALL=C grep -q $'"'\364\217'"' f.txt'; cat f.txt > ../t; cat ../t >> f.txt
			same "$(uniq "$SRC/f.txt" | wc -l)" 1`},
	})
}

func TestMovedFileReadsTheSame(t *testing.T) {
	short, lambda := inGBK("状态\n"), asIs("λ\n") // each is valid in the other's encoding
	source := files{"gbk/f.c": short.stored, "utf8/g.c": lambda.stored}
	for _, name := range []string{"n1.c", "n2.c", "n3.c", "n4.c"} {
		source["gbk/"+name], source["utf8/"+name] = inGBK(name+mounttest.Chinese).stored, name+mounttest.Chinese
	}
	swapped := wants{"utf8/f.c": short, "gbk/g.c": lambda}
	playAndRemount(t, map[string]scenario{
		"mv":     {files: source, script: "mv gbk/f.c utf8; mv utf8/g.c gbk", want: swapped},
		"git mv": {files: source, setUp: committed, script: "git mv gbk/f.c utf8; git mv utf8/g.c gbk", want: swapped},
		"out of a rule": {
			files: files{"f.txt": doubtful.stored}, flags: []string{"--rule", "*.txt=gbk"}, script: "mv f.txt f.old",
			want: wants{"f.old": inForm("gbk", "a = 80 档\n")},
		},
		"into a rule": {
			files: source, flags: []string{"--rule", "*.txt=utf-8"}, script: "mv gbk/f.c gbk/f.txt",
			want: wants{"gbk/f.txt": {"\xd7\xb4\xcc\xac\n", short.stored}},
		},
	})
}

func TestSavedFormLasts(t *testing.T) {
	const short = "echo 状态 > f.c; " // in GBK this is valid UTF-8 too
	saved := inGBK("状态\n")
	playAndRemount(t, map[string]scenario{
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
