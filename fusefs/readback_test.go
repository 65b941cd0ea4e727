package fusefs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// Each text is one that detection alone would misread, or that has an exception.
func TestWrittenTextReadsBack(t *testing.T) {
	t.Parallel()
	latin, utf8File, ascii := inForm("windows-1252", "Le café est déjà très chaud à côté\n"), asIs(mounttest.Chinese), asIs("int a;\n")
	gbkLF, wide := inForm("gbk", mounttest.Chinese), inForm("utf-16le,crlf", "int limit = 80;\nint other = 90;\n")
	rows := map[string]struct {
		old  sides
		text string // if it differs from the view
		want sides
	}{
		"1252 that is valid utf-8":   {old: latin, want: inForm("windows-1252", "cafÃ©\n")},
		"1252 that looks like a BOM": {old: latin, want: inForm("windows-1252", "ÿþab\n")},
		"1252 with a utf-8 BOM":      {old: latin, want: sides{"ï»¿a\n", "\ufeffa\n"}},
		"the start of a PDF":         {old: gbkFile, want: inGBK("%PDF-1.4\n新\n")},
		"a CR among CRLF":            {old: gbkFile, want: sides{"a\rb\n", "a\rb\r\n"}},
		"a CR alone":                 {old: gbkFile, want: asIs("a\rb\r")},
		"CRLF into LF":               {old: gbkLF, text: "新\r\n", want: inForm("gbk", "新\n")},
		"CRLF into CR":               {old: inForm("gbk,cr", mounttest.Chinese), text: "新\r\na\n", want: inForm("gbk,cr", "新\na\n")},
		"a BOM into gbk":             {old: gbkFile, text: "\ufeff新\n", want: inGBK("新\n")},
		"a BOM into utf-16":          {old: inForm("utf-16be,bom", "a\n"), text: "\ufeff新\n", want: inForm("utf-16be,bom", "新\n")},
		"utf-16 with no ASCII":       {old: wide, want: inForm("utf-16le", "新增")},
		"ASCII with CRLF":            {old: inGBK("a\n"), want: inGBK("状态\n")},
		"ASCII gains valid utf-8":    {old: ascii, want: inForm("gbk", "状态\n")},
		"ASCII gains CRLF":           {old: ascii, want: asIs("a\r\nb\r\n")},
		"ASCII gains CRLF and gbk":   {old: ascii, want: inForm("gbk", "新\r\n")},
		"ASCII gains a BOM":          {old: ascii, want: asIs("\ufeff新\n")},
		"utf-8 gains CRLF":           {old: utf8File, want: asIs("新\r\n")},
		"utf-8 gains CR":             {old: utf8File, want: asIs("a\rb\r")},
		"utf-8 that looks like gbk":  {old: utf8File, want: asIs("// ״̬ ģʽ\n")},
		"utf-8 with an escape":       {old: utf8File, want: asIs("\U0010feb6\n")},
		"utf-8 with iso-2022 shifts": {old: utf8File, want: asIs("\x1b$BF|K\\8l$N%F%-%9%H$G$9\x1b(B\n")},
		"binary becomes text":        {old: asIs("\x00\x01\x02"), want: asIs("a\r\n")},
		"new, with CR":               {want: asIs("a\rb\r")},
		"new, with a BOM and CRLF":   {want: asIs("\ufeff✅\r\n")},
		"new, valid utf-8 as gbk":    {want: inGBK("状态\n")},
	}
	for how, script := range map[string]string{
		"in place": `cat ../new > f.c`, "in bytes": `dd if=../new of=f.c bs=1 status=none`, "by rename": `cp ../new t; mv t f.c`, "made again": `install ../new f.c`,
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			mount, trees := mounttest.Mounted(t, nil), map[string]*mounttest.Tree{}
			// With one name, a row could be the copy of another.
			fileOf := func(row string) string { return fmt.Sprintf("f%x.c", row) }
			for name, row := range rows {
				source, text := amongGBK(nil), row.text
				if row.old != (sides{}) {
					source[fileOf(name)] = row.old.stored
				}
				if text == "" {
					text = row.want.view
				}
				t.Run(name, func(t *testing.T) {
					tree := mount.Folder(t, source)
					mounttest.Must(t, os.WriteFile(filepath.Join(mount.Root, "new"), []byte(text), 0o644))
					runChecked(tree, tree.Dir, strings.NewReplacer("../new", `"$HOME/new"`, "f.c", fileOf(name)).Replace(script))
					if wantSides(tree, fileOf(name), row.want); !t.Failed() {
						trees[name] = tree
					}
				})
			}
			mount.Remount()
			for name, tree := range trees {
				t.Run(name+", remounted", func(t *testing.T) { wantSides(tree.For(t), fileOf(name), rows[name].want) })
			}
		})
	}
}

func TestAppendsReadBack(t *testing.T) {
	appended := func(old string, script string, want sides) scenario {
		return scenario{files: amongGBK(files{"f.c": old}), script: script, want: wants{"f.c": want}}
	}
	playAndRemount(t, map[string]scenario{
		"CRLF to ASCII":           appended("a\n", `printf 'b\r\n' >> f.c; echo c >> f.c`, asIs("a\nb\r\nc\n")),
		"CRLF, then gbk to ASCII": appended("a\n", `printf 'b\r\n' >> f.c; echo 新 >> f.c`, inForm("gbk", "a\nb\r\n新\n")),
		"CRLF to utf-8":           appended(mounttest.Chinese, `printf 'b\r\n' >> f.c; echo c >> f.c`, asIs(mounttest.Chinese+"b\r\nc\n")),
		"a NUL":                   appended(gbkFile.stored, `printf '新\0\n' >> f.c`, gbkFile.plus(inGBK("新\x00\n"))),
		"to CR":                   appended("a\rb\r", `echo 新 >> f.c`, inForm("gbk,cr", "a\nb\n新\n")),
		"with no last line end":   appended(gbkFile.stored+"a", `printf '\n新' >> f.c`, gbkFile.plus(inGBK("a\n新"))),
		"to emptied utf-8":        appended(mounttest.Chinese, `: > f.c; echo ✅ >> f.c`, asIs("✅\n")),
		"legacy bytes to ASCII":   appended("a\n", `printf '// \320\302\324\366\n' >> f.c`, inForm("gbk", "a\n// 新增\n")),
		"a BOM to a BOM":          appended("\ufeffa\n", `printf '\ufeffb\n' >> f.c`, sides{"a\n\ufeffb\n", "\ufeffa\n\ufeffb\n"}),
		"to a mix of utf-8 and gbk": appended(gbkFile.stored+"// 后来加入的一行说明文字，保存错了\r\n"+gbkFile.stored, "echo '// 状态' >> f.c",
			gbkFile.plus(inForm("utf-8,crlf", "// 后来加入的一行说明文字，保存错了\n")).plus(gbkFile).plus(inGBK("// 状态\n"))),
	})
}
