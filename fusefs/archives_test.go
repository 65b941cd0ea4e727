package fusefs_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
	"github.com/utf8fs/utf8fs/records"
)

func zipWith(name, content string) string {
	return string(docxtest.Zip(docxtest.File{Name: name, Content: content}))
}

func TestArchiveSiblings(t *testing.T) {
	lzh := string(archivetest.LZH(2, "lh5", archivetest.File{Name: inSJIS("設定ファイル.txt").stored, Data: []byte(sjisFile.stored)}))
	shelf := files{"a.lzh": lzh, "d/b.zip": zipWith("old/inner.lzh", lzh), "want": sjisFile.view}
	const reads = "cmp want a.lzh.d/設定ファイル.txt; cmp want d/b.zip.d/old/inner.lzh.d/設定ファイル.txt; same $(find . -name '*.txt' | wc -l) 2\n"
	scenarios := map[string]scenario{
		"nested": {files: shelf, script: reads, want: wants{"a.lzh": asIs(lzh)}},
		"on a read-only mount": {
			files: shelf, flags: []string{"--read-only"}, script: reads + `cp -r d ~/d; same "$(ls ~/d)" b.zip`,
		},
		"nothing can be changed": {
			files: shelf, want: wants{"a.lzh": asIs(lzh), "want": asIs(sjisFile.view)},
			script: `for change in 'touch a.lzh.d/x' 'mkdir a.lzh.d/x' 'echo x >> a.lzh.d/*' 'rm a.lzh.d/*' 'rmdir a.lzh.d' 'mv a.lzh.d b' \
				'mv want a.lzh.d/' 'mv a.lzh.d/* x' 'chmod 777 a.lzh.d' 'ln a.lzh.d/* x'; do fails_with Read-only "$change"; done`,
		},
		"a real entry wins": {
			files:  files{"a.lzh": lzh, "a.lzh.d/mine": "", "b.lzh": lzh},
			script: `same "$(ls a.lzh.d)" mine; rm -r a.lzh.d; same "$(ls a.lzh.d)" 設定ファイル.txt; same "$(ls | xargs)" 'a.lzh a.lzh.d b.lzh b.lzh.d'`,
		},
		"a legacy name": {files: files{inSJIS("古いソフトの資料.lzh").stored: lzh}, script: `same "$(ls -d */*)" 古いソフトの資料.lzh.d/設定ファイル.txt`},
		"folders are removed, moved and copied as without them": {
			files: shelf, script: reads + `cp -r d copy; mv copy moved; ls moved/b.zip.d/old >/dev/null; chmod -R go-w moved
				mv a.lzh* moved/; cmp want moved/a.lzh.d/*; same "$(utf8fs raw -- ls moved | xargs)" 'a.lzh b.zip'
				rm -r moved/a.lzh*; rm -r moved d; same "$(ls)" want`,
		},
		"git sees none": {
			files: shelf, script: reads + `git init -q; git add -A; same "$(git ls-files | xargs)" 'a.lzh d/b.zip want'; refused 'utf8fs raw -- cat a.lzh.d/*'; ` + reads,
		},
		"an archive that is replaced": {
			files:  files{"a.zip": zipWith("x/f", "old\n"), "b.zip": zipWith("x/f", "newer\n")},
			script: `same "$(cat a.zip.d/x/f)" old; cp b.zip a.zip; soon '[ "$(cat a.zip.d/x/f)" = newer ]'; rm a.zip; soon '! [ -e a.zip.d/x/f ]'`,
		},
		"a document in one is read-only": {
			files: files{"a.zip": zipWith("a.docx", contract)}, flags: withDocuments,
			script: `grep -q Vendor a.zip.d/a.docx.md; fails_with Read-only 'echo x >> a.zip.d/a.docx.md'; fails_with Read-only 'rm a.zip.d/a.docx.md'`,
		},
	}
	for name, s := range scenarios {
		s.flags = append([]string{"--archives"}, s.flags...)
		scenarios[name] = s
	}
	play(t, scenarios)
}

func TestListingOpensNoArchive(t *testing.T) {
	t.Parallel()
	tree := mounttest.Mounted(t, files{"bad.zip": "PK\x03\x04 and no more"}, "--archives")
	tree.Sh("ls -l; test -d bad.zip.d")
	if notices := tree.Log(records.Notice); len(notices) > 0 {
		t.Fatalf("it was opened: %+v", notices)
	}
	runChecked(tree, tree.Dir, "fails_with Input/output 'ls bad.zip.d'")
	dir, err := os.Open(tree.In("bad.zip.d"))
	if wantErrno(t, "opening it", err, syscall.EIO); err == nil {
		mounttest.Must(t, dir.Close())
	}
	if notices := tree.Log(records.Notice); len(notices) != 1 || notices[0].Path != "bad.zip" {
		t.Errorf("the log has %+v", notices)
	}
}

func TestArchiveChangedBehind(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--read-only=false", "--read-only"} {
		tree := mounttest.Mounted(t, files{"a.zip": zipWith("x/f", "old\n")}, "--archives", mode)
		tree.Sh("cat a.zip.d/x/f; ls; ! test -e b.zip.d")
		tree.Put("a.zip", zipWith("x/f", "newer\n"))
		tree.Put("b.zip", zipWith("g", "added\n"))
		for name, want := range map[string]string{"a.zip.d/x/f": "newer\n", "b.zip.d/g": "added\n"} {
			tree.Eventually(name, func() bool {
				got, _ := os.ReadFile(tree.In(name))
				return string(got) == want
			})
		}
	}
}
