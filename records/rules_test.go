package records_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/utf8fs/utf8fs/records"
)

func TestRuleFiles(t *testing.T) {
	tr := newTree(t, map[string]string{
		".editorconfig":      "\ufeffroot = true\r\n[*]\r\nend_of_line = crlf\r\n[*.{a,b}]\r\ncharset = latin1\r\n[top/*.c]\r\ncharset = utf-8-bom\r\n",
		"sub/.editorconfig":  "[*.b]\ncharset = unset\nend_of_line = lf\n",
		"own/.editorconfig":  "root = true\n",
		".gitattributes":     "# *.a encoding=koi8-r\n*.g working-tree-encoding=GBK eol=lf\n\"with space.*\" encoding=sjis\nold/** encoding=cp866\n",
		"sub/.gitattributes": "*.g -working-tree-encoding\n*.a encoding=big5\n",
	}, records.Options{Rules: []records.Rule{rule(t, "flag/**=cp1250"), rule(t, "flag/*.g=cp1251")}})
	for name, want := range map[string]string{
		"x.a":          "iso-8859-1,crlf",
		"deep/er/x.b":  "iso-8859-1,crlf",
		"top/x.c":      "utf-8,bom,crlf",
		"sub/top/x.c":  "utf-8,crlf",
		"sub/x.b":      "utf-8,lf",
		"own/x.a":      "utf-8,lf",
		"deep/x.g":     "gbk,lf",
		"sub/x.g":      "utf-8,lf",
		"sub/x.a":      "big5,crlf",
		"with space.t": "shift_jis,crlf",
		"old/a/b.t":    "ibm866,crlf",
		"flag/x.a":     "windows-1250,crlf",
		"flag/x.g":     "windows-1251,lf",
	} {
		if got := tr.ForNew(name, nil); got.String() != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestRulesAgreeWithTheirReaders(t *testing.T) {
	tr := newTree(t, map[string]string{
		".editorconfig": "[*.e]\ncharset = latin1\n[*.{e,f}]\ncharset = utf-8-bom\n[*.e]\ncharset = latin1\n[*.g]\ncharset = klingon\nend_of_line = crlf\n",
		".gitattributes": "[attr]old working-tree-encoding=big5 eol=crlf\n*.m old\nnew.m -old\n*.t eol=crlf\nraw.t -text\n" +
			"*.[[:digit:]] encoding=gbk\n*.bad working-tree-encoding=CP850 eol=auto\n*.w working-tree-encoding=gbk\n*.w encoding=big5\n*.i encoding=gbk\n",
		".git/info/attributes":                "*.i encoding=koi8-r\n",
		".git/worktrees/w/commondir":          "../..\n",
		".git/modules/module/info/attributes": "*.i encoding=cp866\n",
		"linked/.git":                         "gitdir: /src/.git/worktrees/w\n",
		"module/.git":                         "gitdir: ../.git/modules/module\n",
	}, records.Options{})
	for name, want := range map[string]string{
		"x.e": "iso-8859-1,lf", "x.g": "utf-8,crlf", "x.m": "big5,crlf", "new.m": "utf-8,lf", "x.t": "utf-8,crlf", "raw.t": "utf-8,lf",
		"x.1": "gbk,lf", "x.bad": "ibm850,lf", "x.w": "gbk,lf", "x.i": "koi8-r,lf",
		"linked/x.i": "koi8-r,lf", "linked/x.m": "utf-8,lf", "module/x.i": "ibm866,lf",
	} {
		if got := tr.ForNew(name, nil); got.String() != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for name, want := range map[string]bool{"x.m": true, "x.w": true, "new.m": false, "x.i": false, "x.c": false} {
		if got := tr.GitConverts(name); got != want {
			t.Errorf("git converts %s: %v", name, got)
		}
	}
}

func TestRulesAboveTheSource(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		".editorconfig":             "[*]\ncharset = koi8-r\n",
		".gitattributes":            "* encoding=koi8-r\n",
		"repo/.editorconfig":        "root = true\n[lib/src/*.e]\ncharset = latin1\n",
		"repo/.git/info/attributes": "lib/src/*.i old\n",
		"repo/.gitattributes":       "[attr]old working-tree-encoding=big5\n",
		"repo/lib/.gitattributes":   "/src/*.a encoding=gbk\n",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o600))
	}
	tr := newTree(t, nil, records.Options{})
	tr.Forms = records.NewForms(tr.fsys, filepath.Join(top, "repo/lib/src"), tr.state, tr.log, tr.options)
	tr.IsFolder = true
	for name, want := range map[string]string{"x.e": "iso-8859-1", "x.i": "big5", "x.a": "gbk", "sub/x.a": "utf-8", "x.c": "utf-8"} {
		if got := tr.ForNew(name, nil).Encoding.Name(); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestBadRuleIsLoggedAndTheOthersApply(t *testing.T) {
	tr := newTree(t, map[string]string{".gitattributes": "*.a encoding=klingon\n*.b encoding=gbk\n"}, records.Options{})
	if got := tr.ForNew("x.b", nil); got.String() != "gbk,lf" {
		t.Errorf("x.b is %s", got)
	}
	if list := tr.entries("/src"); len(list) != 1 || list[0].Reason != records.BadRule || list[0].Path != ".gitattributes" {
		t.Errorf("the log has %+v", list)
	}
}

func TestParseRuleRejects(t *testing.T) {
	for _, text := range []string{"", "*.c", "=gbk", "*.c=", "[=gbk", "*.c=gbk,sideways"} {
		if r, err := records.ParseRule(text); err == nil {
			t.Errorf("%q parsed as %s", text, r)
		}
	}
}

func FuzzRuleFiles(f *testing.F) {
	f.Add("[*.{a,b}]\ncharset = latin1\n", "\"a b\" encoding=gbk eol=crlf\n", "d/x.a")
	f.Fuzz(func(t *testing.T, editorConfig, gitAttributes, name string) {
		tr := newTree(t, map[string]string{".editorconfig": editorConfig, ".gitattributes": gitAttributes}, records.Options{})
		if got := tr.ForNew("d/f"+name+"f", nil); got.Encoding == nil || got.Encoding.ReadOnly() {
			t.Errorf("a new file would be %v", got.Encoding)
		}
	})
}
