package fusefs_test

import (
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

const inViewAndSource = `for d in . "$SRC"; do `

func TestRealReadersAgreeOnBothSides(t *testing.T) {
	catalog := declaring("iso-8859-2", "ISO-8859-2", `msgid ""`+"\n"+`msgstr "Content-Type: text/plain; charset=ENC\n"`+"\n\nmsgid \"big\"\nmsgstr \"Příliš velký\"\n")
	letter := declaring("shift_jis,crlf", "Shift_JIS", "Content-Type: text/plain; charset=ENC\nContent-Transfer-Encoding: 8bit\n\n一覧表\n")
	opening := declaring("gbk,crlf", "gbk", "// vim: set fileencoding=ENC :\nint 参数 = 80;\n")
	closing := declaring("gbk,crlf", "cp936", strings.Repeat("int 参数;\n", 3000)+"int 上限 = 80;\n/* vim: set fenc=ENC : */\n")
	play(t, map[string]scenario{
		"msgfmt": {
			files:  files{"cs.po": catalog.stored},
			script: `sed -i s/velký/těžký/ cs.po; ` + inViewAndSource + `msgfmt -o - $d/cs.po | msgunfmt | msgconv -t utf-8 | grep -q 'Příliš těžký'; done`,
		},
		"a mail parser": {
			files: files{"a.eml": letter.stored},
			script: `echo 予定 >> a.eml; ` + inViewAndSource + `same "$(python3 -Sc 'import email, email.policy, sys
print(*email.message_from_binary_file(sys.stdin.buffer, policy=email.policy.default).get_content().split())' < $d/a.eml)" '一覧表 予定'; done`,
		},
		"vim": {
			files:  files{"a.c": opening.stored, "b.c": closing.stored},
			script: `for f in a.c b.c; do vim -Nu NONE -i NONE -n -es --cmd 'set enc=utf-8 modeline' -c '%s/80/九十/' -c wq $f; done`,
			want: wants{
				"a.c": declaring("gbk,crlf", "gbk", strings.NewReplacer("utf-8", "ENC", "80", "九十").Replace(opening.view)),
				"b.c": declaring("gbk,crlf", "cp936", strings.NewReplacer("utf-8", "ENC", "80", "九十").Replace(closing.view)),
			},
		},
		"an ASCII file with a modeline gains text": {
			files: files{"a.c": "// -*- coding: koi8-r -*-\n"}, script: "echo мир >> a.c; grep -q utf-8 a.c",
			want: wants{"a.c": declaring("koi8-r", "koi8-r", "// -*- coding: ENC -*-\nмир\n")},
		},
		"an append declares": {
			files: files{"a.bat": "@echo off\r\n"}, script: `printf 'chcp 866\necho мир\n' >> a.bat`,
			want: wants{"a.bat": {"@echo off\nchcp 866\necho мир\n", mounttest.Encode("cp866,crlf", "@echo off\nchcp 866\necho мир\n")}},
		},
	})
}

func TestStrictLabels(t *testing.T) {
	script := declaring("shift_jis", "shift_jis", "# coding: ENC\nprint('一覧表')\n")
	long := declaring("gbk", "GB2312", `<?xml version="1.0" encoding="ENC"?>`+strings.Repeat("\n<!-- 参数 -->", 30000)+"<a/>\n")
	page := declaring("shift_jis", "Shift_JIS", "<meta charset=ENC>一覧表\n")
	play(t, map[string]scenario{
		"every way of saving": {
			files: files{"a.py": script.stored}, refusal: "outside-label", want: wants{"a.py": script},
			script: `refused 'echo "# ①" >> a.py'; refused 'sed -i s/表/①/ a.py'; text=$(cat a.py); export text; refused 'echo "$text ①" > a.py'`,
		},
		"a new file": {script: `refused 'printf "# coding: euc-kr\n# 똠\n" > a.py'`, refusal: "outside-label"},
		"a long file": {
			files: files{"a.xml": long.stored}, refusal: "outside-label",
			script: `refused 'echo "<!-- 喆 -->" >> a.xml'; echo '<!-- 吉 -->' >> a.xml; xmllint --noout "$SRC/a.xml"`,
		},
		"the label is widened": {
			files: files{"a.py": script.stored}, script: `sed -i 's/utf-8/cp932/; s/表/①/' a.py; echo 'print("②")' >> a.py; same "$(python3 -S "$SRC/a.py" | xargs)" '一覧① ②'`,
		},
		"declarations are kept": {
			files: files{"a.py": script.stored}, flags: []string{"--declarations", "keep"}, script: `refused 'echo "# ①" >> a.py'`, refusal: "outside-label",
		},
		"the web": {files: files{"a.html": page.stored}, script: "echo ① >> a.html", want: wants{"a.html": page.plus(sides{"①\n", "\x87\x40\n"})}},
		"git": {
			files: files{".gitattributes": "*.c working-tree-encoding=SHIFT_JIS\n", "a.c": sjisFile.stored}, refusal: "outside-label",
			script: `refused 'echo ① >> a.c'; refused 'echo ① > b.c'; echo 表 >> a.c; cd "$SRC"; git init -q; git add a.c`,
		},
	})
}

func TestMarksAtTheEndsOfAFile(t *testing.T) {
	const rule = "[*.ps1]\ncharset = utf-8-bom\n"
	play(t, map[string]scenario{
		"a rule's BOM comes with other text": {
			files:  files{".editorconfig": rule, "a.ps1": "1\r\n", "b.ps1": "1\n", "c.ps1": "1\n", "d.ps1": "#!/bin/pwsh\n"},
			script: "echo é >> a.ps1; sed -i s/1/é/ b.ps1; echo 2 >> c.ps1; sed -i s/1/3/ c.ps1; echo é >> d.ps1",
			want: wants{
				"a.ps1": {"1\né\n", "\uFEFF1\r\né\r\n"}, "b.ps1": {"é\n", "\uFEFFé\n"}, "c.ps1": asIs("3\n2\n"), "d.ps1": asIs("#!/bin/pwsh\né\n"),
			},
		},
		"Ctrl-Z stays last": {
			files:  files{"a.bas": "10 END\r\n\x1A"},
			script: "echo 20 >> a.bas; { /bin/echo 30; cat a.bas > /dev/null; /bin/echo 40; } >> a.bas",
			want:   wants{"a.bas": {"10 END\n20\n30\n40\n\x1A", "10 END\r\n20\r\n30\r\n40\r\n\x1A"}},
		},
	})
}
