package fusefs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// contract has a colour that its text does not show, and that a save must keep.
var contract = string(docxtest.Document{Body: docxtest.P(docxtest.R("The Vendor ships in ten days.")) +
	docxtest.P(docxtest.R("付款期限为三十天。", docxtest.Val("color", "FF0000")), docxtest.Picture(1, "seal"))}.Bytes())

var withDocuments = []string{"--documents"}

func textOf(t *testing.T, document string) string {
	t.Helper()
	d, err := docx.Open([]byte(document), docx.Options{})
	mounttest.Must(t, err)
	return string(d.Markdown())
}

// edited returns the contract's text and bytes after a replacement.
func edited(t *testing.T, old, replacement string) (text, document string) {
	t.Helper()
	d, err := docx.Open([]byte(contract), docx.Options{})
	mounttest.Must(t, err)
	text = strings.Replace(string(d.Markdown()), old, replacement, 1)
	saved, err := d.Apply([]byte(text))
	mounttest.Must(t, err)
	return text, string(saved.Stored)
}

func TestEveryWayOfSavingGivesOneDocument(t *testing.T) {
	t.Parallel()
	const prepare = "sed s/Vendor/Seller/ a.docx.md > ~/new; stat a.docx >/dev/null; "
	text, document := edited(t, "Vendor", "Seller")
	for name, script := range map[string]string{
		"cp":                    "cp ~/new a.docx.md",
		"several closes":        "(head -n 1 ~/new; tail -n +2 ~/new) > a.docx.md",
		"builtins":              `{ while IFS= read -r line; do echo "$line"; done < ~/new; } > a.docx.md`,
		"sed":                   "sed -i s/Vendor/Seller/ a.docx.md",
		"sed with a backup":     "sed -i.bak s/Vendor/Seller/ a.docx.md; grep -q Vendor a.docx.md.bak; rm a.docx.md.bak",
		"temp named after it":   "cp ~/new a.docx.md.tmp.c; mv a.docx.md.tmp.c a.docx.md",
		"temp in a sub-folder":  "mkdir t; cp ~/new t/x; mv t/x a.docx.md; rmdir t",
		"unlink and create":     "install -m 644 ~/new a.docx.md",
		"rsync":                 "rsync -c ~/new a.docx.md",
		"overwrite, truncate":   `python3 -c 'import sys; f = open("a.docx.md", "r+b"); f.write(sys.stdin.buffer.read()); f.truncate(); f.close()' < ~/new`,
		"vim with a backup":     `vim -es -u NONE -c 'set enc=utf-8 writebackup backupcopy=no backupskip=' -c %s/Vendor/Seller/ -c wq a.docx.md`,
		"a slow writer":         "{ head -n 1 ~/new; sleep 1.5; cmp a.docx ~/old >&2; tail -n +2 ~/new; } > a.docx.md",
		"a build's output":      "printf 'all:\\n\\t@cat ~/new\\n' | make -sf - > a.docx.md",
		"another document's mv": "cp a.docx b.docx; cp ~/new b.docx.md; mv b.docx.md a.docx.md; rm b.docx",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := mounttest.Mounted(t, amongGBK(files{"a.docx": contract}), "--documents", "--encoding=gbk")
			runChecked(tree, tree.Dir, "cp a.docx ~/old; "+prepare+script+"; cmp ~/new a.docx.md; same $(stat -c %s a.docx) $(wc -c < a.docx)")
			wantRefusal(tree, "")
			tree.Want("a.docx", document, document)
			if got := tree.View("a.docx.md"); got != text {
				t.Errorf("the text is %q", got)
			}
			if names := tree.Run(tree.Source, "ls -A | xargs"); names != "a.docx n1.c n2.c n3.c n4.c\n" {
				t.Errorf("the source has %s", names)
			}
			runChecked(tree, tree.Dir, "utf8fs undo a.docx.md; cmp a.docx ~/old; grep -q Vendor a.docx.md")
		})
	}
}

func TestDocumentSiblings(t *testing.T) {
	one := files{"a.docx": contract}
	untouched := wants{"a.docx": asIs(contract)}
	scenarios := map[string]scenario{
		"which files have one": {
			files:  files{"A.DOCX": contract, "~$a.docx": "lock", "b.doc": contract, "c.docx/x": "", "r.docx": contract, "r.docx.md": "real\n"},
			script: `same "$(LC_ALL=C ls | xargs -d '\n')" 'A.DOCX A.DOCX.md b.doc c.docx r.docx r.docx.md ~$a.docx'; same "$(cat r.docx.md)" real`,
		},
		"attributes are the document's": {
			files: one, setUp: "chmod 640 a.docx; touch -d @1000000000 a.docx",
			script: `same "$(stat -c '%a %Y %s' a.docx.md)" "640 1000000000 $(cat a.docx.md | wc -c)"; refused '[ a.docx -ef a.docx.md ]'
				chmod 600 a.docx.md; same $(stat -c %a a.docx) 600; chmod 644 a.docx; same $(stat -c %a a.docx.md) 644`,
		},
		"an unchanged save keeps the time": {
			files: one, setUp: "touch -d @1000000000 a.docx", want: untouched,
			script: "cp a.docx.md ~/t; cat ~/t > a.docx.md; sed -i s/nothing/x/ a.docx.md; same $(stat -c %Y a.docx) 1000000000",
		},
		"a change to the document shows": {
			files:  files{"a.docx": contract, "b.docx": string(docxtest.Text("Other"))},
			script: `cat a.docx.md >/dev/null; cp b.docx a.docx; same "$(cat a.docx.md)" Other`,
		},
		"an append adds a paragraph": {files: one, script: `echo 'One more.' >> a.docx.md; same "$(tail -n 2 a.docx.md)" 'One more.'`},
		"a new one": {
			files: amongGBK(nil), gone: []string{"t"},
			script: `echo '# 标题 ✓' > n.docx.md; same "$(utf8fs docx read n.docx)" '# 标题 ✓'
				echo two > t; mv t m.docx.md; same "$(utf8fs docx read m.docx)" two
				echo three > t; ln t l.docx.md; rm t; same "$(cat l.docx.md)" three
				touch e.docx.md; same "$(utf8fs docx read e.docx)" ''
				same "$(utf8fs raw -- ls | grep docx | xargs)" 'e.docx l.docx m.docx n.docx'`,
		},
		"a copy has the original's bytes": {files: one, script: "cp a.docx.md b.docx.md", want: wants{"b.docx": asIs(contract)}},
		"legacy names": {
			files:  files{inGBK("合同文件").stored + ".docx": contract, inGBK("项目说明").stored + ".c": gbkFile.stored},
			script: `sed -i s/ten/five/ 合同文件.docx.md; echo x > 新的文档.docx.md; ls | grep -c 'docx.md$' | grep -qx 2; utf8fs docx read 合同文件.docx | grep -q five`,
		},
		"rm spares the document": {
			files: one, want: untouched,
			script: `ls >/dev/null; rm a.docx.md; refused 'test -e a.docx.md'; same "$(ls)" a.docx; soon '[ $(ls | wc -l) = 2 ]'; grep -q Vendor a.docx.md`,
		},
		"renaming it renames the document": {
			files: one, script: "mv a.docx.md b.docx.md; grep -q Vendor b.docx.md", want: wants{"b.docx": asIs(contract)}, gone: []string{"a.docx", "a.docx.md"},
		},
		"both names are removed or moved": {
			files: files{"a.docx": contract, "b.docx": contract, "d/c.docx": contract, "e/c.docx": contract, "e/x.docx": contract, "f/c.docx": contract},
			script: `cat b.docx.md f/c.docx.md >/dev/null; rm a.docx*; mv b.docx* d/; grep -q Vendor d/b.docx.md
				python3 -c 'import shutil; shutil.rmtree("e")'
				python3 -c 'import os; os.unlink("f/c.docx"); assert not os.path.exists("f/c.docx.md"); os.unlink("f/c.docx.md")'
				cp -r d copy; rm -r d f; same "$(ls)" copy`,
			want: wants{"copy/b.docx": asIs(contract), "copy/c.docx": asIs(contract)},
		},
		"a new one where one has just gone": {files: one, script: `cat a.docx.md >/dev/null; rm a.docx; echo new > a.docx.md; same "$(cat a.docx.md)" new`},
		"archivers and git see none": {
			files: one,
			script: `cat a.docx.md >/dev/null; ls >/dev/null; same "$(tar c . | tar t | sort | xargs)" './ ./a.docx'
				git init -q; git add -A; same "$(git ls-files)" a.docx; refused 'git add a.docx.md'; refused 'utf8fs raw -- cat a.docx.md'; cat a.docx.md >/dev/null`,
		},
		"a real file stays one": {
			files: files{"a.docx": contract, "a.docx.md": "notes\n", "d/x": ""},
			script: `sed -i s/notes/mine/ a.docx.md; mv a.docx.md a.docx.md~; echo again > a.docx.md
				mv a.docx a.docx.md d/`,
			want: wants{"d/a.docx": asIs(contract), "d/a.docx.md": asIs("again\n")},
		},
		"an invented placeholder": {files: one, script: "refused \"sed -i 's/days/⟦object 1234⟧/' a.docx.md\"", want: untouched, refusal: "placeholder"},
		"emptied":                 {files: one, script: "fails_with Input/output 'cp /dev/null a.docx.md'", want: untouched, refusal: "empty"},
		"a control character":     {files: one, script: `refused "printf 'a\001' > a.docx.md"`, want: untouched, refusal: "unmappable"},
		"a refused new one": {
			script: "echo '⟦object 1234⟧' > ~/t; refused 'cp ~/t n.docx.md'", gone: []string{"n.docx", "n.docx.md"}, refusal: "placeholder",
		},
		"a write after its rename": {
			files: one, refusal: records.Conflict,
			script: `exec 3>t; sed s/ten/five/ a.docx.md >&3; mv t a.docx.md; refused 'echo more >&3'; grep -q five a.docx.md`,
		},
		"no text": {
			files: files{"a.docx": string(docxtest.Encrypted())}, flags: []string{"--read-only"}, refusal: "encrypted",
			script: "same $(stat -c %s a.docx.md) 0; fails_with Input/output 'cat a.docx.md'; utf8fs log . | grep -q 'a.docx.md: the document is encrypted'",
		},
		"too large": {files: one, flags: []string{"--max-docx-bytes=100"}, script: "fails_with 'too large' 'cat a.docx.md'", refusal: records.TooLarge},
	}
	for name, s := range scenarios {
		s.flags = append(s.flags, withDocuments...)
		scenarios[name] = s
	}
	scenarios["off by default"] = scenario{files: one, script: `same "$(ls)" a.docx; echo x > b.docx.md`, want: wants{"b.docx.md": asIs("x\n")}}
	play(t, scenarios)
}

func TestDocumentChangedDuringASave(t *testing.T) {
	t.Parallel()
	tree := mounttest.Mounted(t, files{"a.docx": contract}, withDocuments...)
	text, _ := edited(t, "ten", "five")
	other := string(docxtest.Text("Someone else's"))
	file, err := os.Create(tree.In("a.docx.md"))
	mounttest.Must(t, err)
	_, err = file.WriteString(text)
	mounttest.Must(t, err)
	tree.Put("a.docx", other)
	if file.Close() == nil {
		t.Error("the save was not refused")
	}
	wantRefusal(tree, records.Conflict)
	tree.Want("a.docx", other, other)
	tree.Eventually("the new text", func() bool { return tree.View("a.docx.md") == textOf(t, other) })
}
