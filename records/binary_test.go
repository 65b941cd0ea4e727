package records_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

func TestPinsAndRulesCallFilesBinary(t *testing.T) {
	text := encode(t, "gbk,crlf", chinese)
	tr := newTree(t, map[string]string{
		"pinned.c": text, "data/a.c": text, "data/pinned.c": text, "a.fixture": text, "empty.fixture": "", "keep.fixture": text,
		"saved.fixture": text, "Form1.frx": text, "Form2.frx": text,
	}, records.Options{Rules: []records.Rule{rule(t, "*.fixture=binary"), rule(t, "keep.*=gbk"), rule(t, "Form2.frx=gbk")}})
	must(t, tr.state.Pin("/src/pinned.c", codec.Binary))
	must(t, tr.state.Pin("/src/data", codec.Binary))
	must(t, tr.state.Pin("/src/data/pinned.c", codec.GBK))
	tr.remember("saved.fixture", "gbk,crlf")
	tr.open(tr.state.Dir())
	for name, binary := range map[string]bool{
		"pinned.c": true, "data/a.c": true, "a.fixture": true, "empty.fixture": true, "saved.fixture": true, "Form1.frx": true,
		"data/pinned.c": false, "keep.fixture": false, "Form2.frx": false,
	} {
		r := tr.lookup(name)
		if r.Binary() != binary || r.Converted() == binary || tr.RuledBinary(name) != binary {
			t.Errorf("%s is %s by %s", name, r.EncodingName(), r.Basis)
		}
		if got := tr.ForNew(name, nil); (got == records.AsWritten) != binary || tr.MayConvert(name) == binary {
			t.Errorf("a new %s is %s", name, got)
		}
	}
	if got := rule(t, "*.dat=Binary").String(); got != "*.dat=binary" {
		t.Errorf("the rule is spelled %q", got)
	}
}

func TestGitsBinaryAttributeSettlesWhatIsNotClearlyText(t *testing.T) {
	text := encode(t, "gbk,crlf", chinese)
	odd := text + "\x00" + text
	tr := newTree(t, map[string]string{
		".gitattributes": "*.txt binary\n*.rc binary\nunset.txt -binary\ntext.txt text\n",
		"clear.txt":      text, "wide.rc": encode(t, "utf-16le,bom,crlf", chinese), "odd.txt": odd, "unset.txt": odd, "text.txt": odd,
	}, records.Options{})
	for name, want := range map[string]string{"clear.txt": "gbk", "wide.rc": "utf-16le", "odd.txt": "binary", "unset.txt": "gbk", "text.txt": "gbk"} {
		if got := tr.lookup(name).EncodingName(); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestANameSettlesADoubt(t *testing.T) {
	word := encode(t, "gbk", "温度")
	tr := newTree(t, map[string]string{"a/note.txt": word, "b/README": word, "c/a.key": word, "d/pinned.key": word}, records.Options{})
	must(t, tr.state.Pin("/src/d/pinned.key", codec.GBK))
	for _, name := range []string{"a/note.txt", "b/README"} {
		if got := tr.lookup(name).EncodingName(); got != "gbk" {
			t.Errorf("%s is %s", name, got)
		}
	}
	tr.want("c/a.key", "utf-8 by doubtful")
	tr.want("d/pinned.key", "gbk,lf by pin")
}
