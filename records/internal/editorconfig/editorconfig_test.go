package editorconfig_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/records/internal/editorconfig"
)

func TestGet(t *testing.T) {
	file := editorconfig.Parse([]byte("\uFEFFROOT = True\r\n" + `
[*.a]
k = first
[*]
k = any
a line that means nothing
  [*.a]
  K = last ; no comment
[{b,c}{1..3}.[!x]]
k = class
[top/**/d]
k = deep
[{[}]
k = malformed
[{1..999999999}]
k = huge
`))
	if !file.Root {
		t.Error("the file is no root")
	}
	for path, want := range map[string]string{
		"sub/x.a": "last ; no comment", "x.b": "any", "sub/c2.y": "class", "c4.y": "any", "c2.x": "any",
		"top/d": "deep", "top/e/f/d": "deep", "sub/top/d": "any",
	} {
		if got, _ := file.Get(path, "k"); got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}
