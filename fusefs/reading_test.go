package fusefs_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// wantEditable checks a file's view, that saving it changes nothing, and that an edit changes one byte.
func wantEditable(tree *mounttest.Tree, name string, file sides) {
	tree.T.Helper()
	wantSides(tree, name, file)
	mounttest.Must(tree.T, tree.Write(name, file.view))
	wantSides(tree, name, file)
	edited := strings.Replace(file.view, "= 80", "= 90", 1)
	mounttest.Must(tree.T, tree.Write(name, edited))
	var changes []string
	stored := tree.Stored(name)
	for i := range min(len(stored), len(file.stored)) {
		if stored[i] != file.stored[i] {
			changes = append(changes, file.stored[i:i+1]+stored[i:i+1])
		}
	}
	if len(stored) != len(file.stored) || len(changes) != 1 || changes[0] != "89" || tree.View(name) != edited {
		tree.T.Errorf("one edit turned\n%.300q into\n%.300q", file.stored, stored)
	}
}

func TestEveryEncodingReadsAndSaves(t *testing.T) {
	t.Parallel()
	const french, russian = "Le café est déjà très chaud à côté", "Проверка всех параметров файла"
	mount := mounttest.Mounted(t, nil)
	for form, text := range map[string]string{
		"utf-8,bom": "完成 ✅", "utf-16le,bom": "完成 😀", "utf-16be,bom": "完成 😀", "utf-32le,bom": "完成 😀", "utf-32be,bom": "完成 😀",
		"utf-16le": "完成", "utf-16be": "完成", "utf-32le": "完成", "utf-32be": "完成",
		"gbk": "读取配置文件", "gb18030": "读取配置文件 😀", "big5": "讀取設定檔案的功能", "big5-hkscs": "佢哋喺香港嘅檔案",
		"shift_jis": "一覧表のソート", "euc-jp": "一覧表のソート", "euc-kr": "설정 파일을 똠방각하",
		"windows-874": "ตรวจสอบไฟล์", "windows-1250": "Příliš žluťoučký kůň", "windows-1251": russian, "windows-1252": french + " €",
		"windows-1253": "Έλεγχος αρχείου", "windows-1254": "Dosyayı değiştir", "windows-1255": "בדיקת קובץ", "windows-1256": "فحص الملف",
		"windows-1257": "Pārbaudīt visus failus", "windows-1258": "Đăng xem", "iso-8859-1": french, "iso-8859-2": "Zażółć gęślą jaźń",
		"iso-8859-5": russian, "iso-8859-7": "Έλεγχος αρχείου", "iso-8859-15": french + " €", "koi8-r": russian, "koi8-u": "Перевірка їхніх файлів",
		"cp437": french + " ╔═╗", "cp850": french, "cp866": russian, "macintosh": french, "x-mac-cyrillic": russian,
	} {
		for _, eol := range []string{"lf", "crlf", "cr"} {
			t.Run(form+","+eol, func(t *testing.T) {
				file := inForm(form+","+eol, "// "+text+"\nint limit = 80;\n")
				encoding, _, _ := strings.Cut(form, ",")
				wantEditable(mount.Folder(t, files{"f.c": file.stored, ".editorconfig": "[*.c]\ncharset = " + encoding + "\n"}), "f.c", file)
			})
		}
	}
}

func TestOddBytesSurvive(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil)
	for name, file := range map[string]sides{
		"mixed endings":       {"a = 80\nb\nc\rd\ne", "a = 80\r\nb\nc\rd\r\ne"},
		"CR among LF":         asIs("a = 80\nb\rc\n"),
		"doubled CR":          {"a = 80\r\nb\n", "a = 80\r\r\nb\r\n"},
		"CR at the end":       {"a = 80\nb\r", "a = 80\r\nb\r"},
		"two BOMs":            {"\ufeffa = 80\n", "\ufeff\ufeffa = 80\n"},
		"DOS end mark":        gbkFile.plus(asIs("\x1a")),
		"cut at the end":      gbkFile.plus(sides{"\U0010feb6", "\xb6"}),
		"damaged":             gbkFile.plus(sides{"\U0010feff \U0010feb6\n", "\xff \xb6\r\n"}),
		"user-defined gbk":    gbkFile.plus(sides{"\ue000\n", "\xaa\xa1\r\n"}),
		"user-defined sjis":   sjisFile.plus(sides{"\ue000 髙髙\n", "\xf0\x40 \xfb\xfc\xee\xe0\r\n"}),
		"lone surrogate":      inForm("utf-16le,bom", "a = 80\n").plus(sides{"\U0010fe00\U0010fed8", "\x00\xd8"}),
		"odd utf-16 length":   inForm("utf-16le,bom", "a = 80\n").plus(sides{"\U0010fe41", "A"}),
		"damaged after a BOM": {"a = 80 \U0010feff\n", "\ufeffa = 80 \xff\n"},
		"utf-8 line in gbk":   gbkFile.plus(gbkFile.with("80", "1")).plus(sides{"// 后来加入的一行说明文字，保存错了\n", "// 后来加入的一行说明文字，保存错了\r\n"}),
		"evidence comes late": inGBK(strings.Repeat("int x;\n", 20_000)).plus(gbkFile),
	} {
		t.Run(name, func(t *testing.T) { wantEditable(mount.Folder(t, files{"f.txt": file.stored}), "f.txt", file) })
	}
}

func TestBinaryFilesAreNeverTouched(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil, "--encoding", "gbk", "--rule", "*.dat=gbk,crlf")
	for name, data := range map[string]string{
		"a.pdf":       "%PDF-1.4\r\n1 0 obj\r\n<< /N 80 >>\r\nendobj\r\n%%EOF\r\n",
		"a.ps":        "%!PS-Adobe-3.0\r\n%%Title: \xb6\xc1\r\n80 showpage\r\n",
		"like-bom.c":  "\xfe\xff\x00\x00\x00\x00\x01\x00\x80\x01\x02\x03\x00\x00\xd8\x00\x00\x00\r\n80",
		"late-nul.c":  strings.Repeat(gbkFile.stored, 2000) + "\x00\x01\x02",
		"by-rule.dat": "\xb6\xc1\r\n\x00\x00\x01\x02 80\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			tree := mount.Folder(t, amongGBK(files{name: data}))
			wantSides(tree, name, asIs(data))
			runChecked(tree, tree.Dir, "f="+name+`; same "$(xattr user.utf8fs.encoding $f)" binary; cp $f copy-$f; LC_ALL=C sed -i s/80/90/g $f`)
			wantSides(tree, "copy-"+name, asIs(data))
			wantSides(tree, name, asIs(data).with("80", "90"))
		})
	}
}

func TestWaysToRead(t *testing.T) {
	file := inGBK(strings.Repeat(mounttest.Chinese, 3000))
	for _, flags := range [][]string{nil, {"--read-only"}} {
		t.Run(strings.Join(flags, ""), func(t *testing.T) {
			tree := mounttest.Mounted(t, files{"f.c": file.stored}, flags...)
			f, err := os.Open(tree.In("f.c"))
			mounttest.Must(t, err)
			defer f.Close()
			size := len(file.view)
			for _, off := range []int{size - 3, 4, 4095, 131_071, 262_145, size} {
				got := make([]byte, 5000)
				if n, _ := f.ReadAt(got, int64(off)); string(got[:n]) != file.view[off:min(size, off+len(got))] {
					t.Errorf("the read at %d is wrong", off)
				}
			}
			mapped, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
			mounttest.Must(t, err)
			if !bytes.Equal(mapped, []byte(file.view)) {
				t.Error("the mapping is not the view")
			}
			mounttest.Must(t, unix.Munmap(mapped))
			mounttest.Must(t, os.WriteFile(tree.Root+"/view", []byte(file.view), 0o644))
			runChecked(tree, tree.Dir, `cp --sparse=always f.c ../copy; cmp ../copy ../view
				dd if=f.c iflag=direct bs=4096 status=none | cmp - ../view
				tar -Scf - f.c | tar -xOf - | cmp - ../view
				same "$(tail -n 1 f.c)" 'int close_all(void);'
				same "$(find . -type f -printf %s)" "$(wc -c < ../view)"
				same "$(stat -f -c %b .)" "$(stat -f -c %b "$SRC")"`)
		})
	}
}

func TestReading(t *testing.T) {
	jis := sides{"日本語のテキストです\n", "\x1b$BF|K\\8l$N%F%-%9%H$G$9\x1b(B\r\n"}
	play(t, map[string]scenario{
		"iso-2022-jp is for reading only": {
			files: files{"f.txt": jis.stored}, script: `refused 'echo a >> f.txt'; refused 'echo a > f.txt'; refused 'sed -i s/日/月/ f.txt'`,
			want: wants{"f.txt": jis}, refusal: "read-only-encoding",
		},
		"a BOM alone": {
			files: files{"f.txt": "\ufeff", "g.txt": "\xff\xfe"}, script: `same "$(stat -c %s f.txt g.txt)" $'0\n0'; echo é | tee f.txt >> g.txt`,
			want: wants{"f.txt": inForm("utf-8,bom", "é\n"), "g.txt": inForm("utf-16le,bom", "é\n")},
		},
		"a CRLF script runs": {
			files: files{"go.sh": inGBK("#!/bin/sh\n# 读取配置文件，检查每一个参数\necho 参数\n").stored}, setUp: "chmod +x go.sh",
			script: `same "$(./go.sh)" 参数`,
		},
		"a program runs": {script: `cp /bin/true . && ./true && cmp true "$SRC/true"`},
		"reading changes nothing": {
			files: justGBK, script: `before=$(stat -c '%i %y %z' "$SRC" "$SRC/f.c"); cat f.c > /dev/null; : >> f.c; : <> f.c
				same "$(stat -c '%i %y %z' "$SRC" "$SRC/f.c")" "$before"`,
		},
		"special files": {
			script: `mkfifo pipe; echo 新增 > pipe & same "$(cat pipe)" 新增; [ -p "$SRC/pipe" ]; ln -s absent link; same "$(readlink "$SRC/link")" absent`,
		},
		"read-only": {
			files: justGBK, flags: []string{"--read-only"}, want: wants{"f.c": gbkFile},
			script: `for change in 'echo x >> f.c' ': > f.c' 'rm f.c' 'mv f.c g' 'touch f.c' 'chmod 600 f.c' 'mkdir d' 'ln -s f.c l' 'setfattr -n user.a f.c'; do
				fails_with 'Read-only' "$change"; done`,
		},
		"a saved script runs in the source while it is open for reading": {
			script: `touch go.sh; chmod +x go.sh; exec 3< go.sh; echo '#!/bin/true' > go.sh; soon '"$SRC/go.sh" 2> /dev/null'`,
		},
	})
}
