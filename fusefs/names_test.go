package fusefs_test

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

func sjis(text string) string { return mounttest.Encode("shift_jis", text) }

// japaneseNames has 5C as a trail byte, in ソ and 表.
var japaneseNames = files{sjis("資料/ソフト一覧表.txt"): sjisFile.stored, sjis("資料/説明書.txt"): "a\n", sjis("写真/東京の桜.jpg"): "\xff\xd8\x00"}

// storedNames checks the source's names, read as Shift-JIS.
const storedNames = `stored() { same "$(cd "$SRC"; find . -mindepth 1 -printf '%P\n' | iconv -f cp932 | sort | xargs -d '\n')" "$1"; }; `

func TestLegacyNames(t *testing.T) {
	const untouched = "写真 写真/東京の桜.jpg "
	named := func(script string) scenario { return scenario{files: japaneseNames, script: storedNames + script} }
	refusal := named(`refused 'touch 資料/✅.txt'; refused 'mkdir 資料/é'; refused 'mv 資料/説明書.txt 資料/✅'; refused 'ln -s a 資料/✅'
		stored '` + untouched + `資料 資料/ソフト一覧表.txt 資料/説明書.txt'`)
	refusal.refusal = records.BadName
	logged := named(`refused 'echo ✅ >> 資料/ソフト一覧表.txt'; utf8fs log --json 資料 | grep -q '"path":"資料/ソフト一覧表.txt"'`)
	logged.refusal = "unmappable"
	play(t, map[string]scenario{
		"listed":                 named(`same "$(find * | sort | xargs)" '` + untouched + `資料 資料/ソフト一覧表.txt 資料/説明書.txt'; cd 資料; same "$(/bin/pwd)" "$MNT/資料"`),
		"opened with no listing": named(`grep -q 通信 資料/ソフト一覧表.txt`),
		"saved": named(`cd 資料; sed -i s/80/81/ ソ*; sed -i.bak s/81/82/ ソ*; vim -u NONE -i NONE -Nes --cmd 'set enc=utf-8' -c %s/82/90/ -c wq ソ*.txt
			utf8fs undo ソ*.txt; grep -q 82 ソ*.txt; stored '` + untouched + `資料 資料/ソフト一覧表.txt 資料/ソフト一覧表.txt.bak 資料/説明書.txt'`),
		"made": named(`mkdir 資料/新しい表; touch 資料/新しい表/予定; ln 資料/説明書.txt 能; rm -r 写真
			stored '能 資料 資料/ソフト一覧表.txt 資料/新しい表 資料/新しい表/予定 資料/説明書.txt'; same "$(ls 資料/新しい表)" 予定`),
		"renamed":                    named(`mv 資料/説明書.txt 写真/案内.txt; mv 資料 書類; stored '写真 写真/東京の桜.jpg 写真/案内.txt 書類 書類/ソフト一覧表.txt'`),
		"copied":                     named(`rm -r 写真; cp -r 資料 copy; diff -r "$SRC"/*/; stored 'copy copy/ソフト一覧表.txt copy/説明書.txt 資料 資料/ソフト一覧表.txt 資料/説明書.txt'`),
		"refused":                    refusal,
		"in the log":                 logged,
		"the last ones":              {files: japaneseNames, script: `rm -r 写真 資料/*; touch 資料/表; same "$(ls 資料)" 表`, later: `same "$(ls 資料)" 表`},
		"among utf-8 names":          {files: files{"説明書.txt": ""}, script: `touch ✅ 表; [ -e "$SRC/✅" ]; [ -e "$SRC/表" ]`},
		"appearing behind the mount": named(`ls 資料; touch "$SRC"/$(echo 資料/追加 | iconv -t cp932); cat 資料/追加; soon 'ls 資料 | grep -q 追加'`),
		"a short name in a gbk tree": {files: amongGBK(files{mounttest.Encode("gbk", "说明.txt"): "a"}), script: `same "$(cat 说明.txt)" a`},
		"latin-1":                    {files: files{"caf\xe9.txt": "a"}, script: `same "$(ls)" café.txt`},
		"symlink targets": {
			files: japaneseNames, setUp: `ln -s "$(echo 資料/ソフト一覧表.txt | iconv -t cp932)" old`,
			script: `same "$(readlink old)" 資料/ソフト一覧表.txt; same "$(stat -c %s old)" "$(readlink -n old | wc -c)"; grep -q 通信 old
				ln -s 資料/説明書.txt new; same "$(readlink new; cat new "$SRC/new")" $'資料/説明書.txt\na\na'`,
		},
		"collisions": {
			files: files{"\xfb\xfc.txt": "1\n", "\xee\xe0.txt": "2\n", "髙.txt": "3\n", "cut\x90": "4\n", sjis("説明書.txt"): "5\n"}, flags: []string{"--encoding", "shift_jis"},
			script: `same "$(cat * | sort | xargs)" '1 2 3 4 5'; ls | iconv -f utf-8 > ../names; sed -i s/$/0/ *; same "$(cat "$SRC"/* | sort | xargs)" '10 20 30 40 50'`,
			later:  `ls | cmp - ../names; rm *; same "$(ls -A "$SRC")" ''`,
		},
		"longer than 255 bytes once decoded": {files: files{sjis(strings.Repeat("説明書", 40)): "a\n"}, script: `same "$(cat *)" a; echo b >> *; mv * short`},
		"a whole folder of short names": {
			files:  files{mounttest.Encode("gbk", "状态/模式.txt"): "a", mounttest.Encode("gbk", "状态/配置文件说明.txt"): "b", mounttest.Encode("gbk", "参数检查.txt"): "c"},
			script: `same "$(cat 状态/模式.txt)" a; touch 状态/目录; same "$(ls 状态 | xargs)" '模式.txt 目录 配置文件说明.txt'`, later: `[ -e 状态/目录 ]`,
		},
		"a refused save made again": {
			files: japaneseNames, script: `cd 資料; refused 'sed -i.bak s/80/✅/ ソ*'; cmp ソ*.txt ソ*.bak; same "$(ls | wc -l)" 3`, refusal: "unmappable",
		},
		"a utf-8 name is saved by rename": {
			files: japaneseNames, setUp: `echo a > "$(echo 資料 | iconv -t cp932)/✅.txt"`,
			script: `cd 資料; sed -i s/a/b/ ✅.txt; echo c > ../t; mv ../t ✅.txt; echo d > "$HOME/new"; install "$HOME/new" ✅.txt; same "$(cat ✅.txt)" d`,
		},
	})
}

func zipOf(t *testing.T, entries files, damaged string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for name, data := range entries {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true, Method: zip.Deflate, Modified: time.Unix(1e9, 0)})
		mounttest.Must(t, err)
		_, err = entry.Write([]byte(data))
		mounttest.Must(t, err)
	}
	entry, err := w.CreateRaw(&zip.FileHeader{Name: damaged, CRC32: crc32.ChecksumIEEE([]byte("good")), CompressedSize64: 4, UncompressedSize64: 4})
	mounttest.Must(t, err)
	_, err = entry.Write([]byte("evil"))
	mounttest.Must(t, err)
	mounttest.Must(t, w.Close())
	return buf.String()
}

func TestZip(t *testing.T) {
	t.Parallel()
	large := inSJIS(strings.Repeat(mounttest.Japanese, 20_000))
	tree := mounttest.New(t, files{"old.zip": zipOf(t, files{
		sjis("資料/ソフト一覧表.txt"): sjisFile.stored, sjis(`資料\説明書.html`): sjis(`<meta charset="Shift_JIS">表`), sjis("資料/短い.txt"): sjis("表"),
		"large.txt": large.stored, "../up": "1", "/absolute": "2", "empty/": "",
	}, "damaged")})
	tree.Source = tree.Behind("old.zip")
	tree.Mount()
	for name, want := range map[string]string{
		"資料/ソフト一覧表.txt": sjisFile.view, "資料/説明書.html": `<meta charset="utf-8">表`, "資料/短い.txt": "表", "large.txt": large.view,
	} {
		if got := tree.View(name); got != want {
			t.Errorf("%s reads %.100q", name, got)
		}
	}
	runChecked(tree, tree.Dir, `same "$(find . -type f | wc -l)" 7; [ -d empty ]; [ ! -e ../up ]; same "$(stat -c %Y large.txt)" 1000000000
		same "$(xattr user.utf8fs.encoding large.txt)" shift_jis; cp -a 資料 ../copy; diff -r 資料 ../copy; df . > /dev/null
		fails_with 'Input/output error' 'cat damaged'; utf8fs log . | grep -q damaged
		fails_with Read-only 'touch new'; fails_with Read-only 'rm large.txt'; same "$(ls -A "$SRC")" old.zip`)
	if _, err := os.Stat(tree.In("absent")); !os.IsNotExist(err) {
		t.Errorf("an absent name gives %v", err)
	}
}
