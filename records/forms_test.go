package records_test

import (
	"bytes"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

func TestOrderOfEvidence(t *testing.T) {
	const name = "d/p.xml"
	files := map[string]string{name: "<?xml version='1.0' encoding='iso-8859-15'?>\n<p>caf\xe9</p>\n"}
	tr := newTree(t, files, records.Options{Encoding: codec.Windows1250})
	tr.want(name, "iso-8859-15,lf by declaration")

	tr.put(".editorconfig", "[*.xml]\ncharset = latin1\n")
	tr.Reconsider()
	tr.want(name, "iso-8859-1,lf by rule")

	must(t, tr.state.Pin("/src/d", codec.Windows1254))
	must(t, tr.Refresh())
	tr.want(name, "windows-1254,lf by rule")

	tr.remember(name, "windows-1257,lf")
	tr.want(name, "windows-1257,lf by saved")

	must(t, tr.state.Pin("/src/"+name, codec.Windows1252))
	must(t, tr.Refresh())
	tr.want(name, "windows-1252,lf by pin")
}

func TestContradictedPinIsIgnoredAndLoggedOnce(t *testing.T) {
	tr := newTree(t, map[string]string{"a.c": chinese}, records.Options{})
	must(t, tr.state.Pin("/src/a.c", codec.ShiftJIS))
	tr.want("a.c", "utf-8,lf by utf8")
	tr.Reconsider()
	tr.want("a.c", "utf-8,lf by utf8")
	if list := tr.entries("/src/a.c"); len(list) != 1 || list[0].Reason != records.PinIgnored {
		t.Errorf("the log has %+v", list)
	}
}

func TestSavedFormBelongsToItsContent(t *testing.T) {
	short := encode(t, "gbk", "状态")
	tr := newTree(t, map[string]string{"a.c": short}, records.Options{})
	tr.remember("a.c", "gbk,crlf")
	tr.open(tr.state.Dir())
	tr.want("a.c", "gbk,crlf by saved")

	tr.put("b.c", short)
	must(t, tr.Moved("a.c", "b.c", idOf("a.c"), false))
	tr.want("b.c", "gbk,crlf by saved")

	tr.put("b.c", encode(t, "cp1251", russian))
	tr.want("b.c", "windows-1251,lf by statistics")
}

func TestAnswersDoNotDependOnOrder(t *testing.T) {
	files := gbkProject(t)
	files["src/short.c"], files["lib/short.c"] = encode(t, "gbk", "// 状态\n"), encode(t, "gbk", "// 目录\n")
	files["lib/ru.c"], files["lib/deep/x.c"] = encode(t, "cp1251", russian), encode(t, "cp1251", "// да\n")
	names, random := slices.Sorted(maps.Keys(files)), rand.New(rand.NewPCG(1, 2))
	first := map[string]codec.Form{}
	for round := range 10 {
		tr := newTree(t, files, records.Options{})
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			got := tr.lookup(name).Form
			if round > 0 && got != first[name] {
				t.Fatalf("%s is %s, and was %s in another order", name, got, first[name])
			}
			first[name] = got
		}
	}
	if first["src/short.c"].Encoding != codec.GBK {
		t.Errorf("neighbours made the short file %s", first["src/short.c"])
	}
}

func TestRepositoryFilesAreNeverConverted(t *testing.T) {
	tr := newTree(t, map[string]string{"sub/.git/COMMIT_EDITMSG": encode(t, "gbk,crlf", chinese)}, records.Options{Encoding: codec.GBK})
	if r := tr.lookup("sub/.git/COMMIT_EDITMSG"); r.Converted() {
		t.Errorf("it is read as %s", r.Form)
	}
}

type countingReader struct {
	io.ReaderAt
	read atomic.Int64
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	c.read.Add(int64(len(p)))
	return c.ReaderAt.ReadAt(p, off)
}

func TestGrowingFile(t *testing.T) {
	const lines = 200_000
	for name, c := range map[string]struct {
		start, added, want string
		incremental        bool
	}{
		"more of the same": {"gbk,crlf", "gbk,crlf", "gbk,crlf", true},
		"first CRLF":       {"gbk,lf", "gbk,crlf", "gbk,crlf", false},
	} {
		t.Run(name, func(t *testing.T) {
			start := strings.Repeat(encode(t, c.start, chinese), lines)
			tr := newTree(t, map[string]string{"big.log": start}, records.Options{})
			tr.lookup("big.log")
			tr.put("big.log", start+encode(t, c.added, chinese))
			src := &countingReader{ReaderAt: bytes.NewReader(tr.fsys["big.log"].Data)}
			r, err := tr.Lookup("big.log", tr.version("big.log"), src)
			must(t, err)
			if r.Form.String() != c.want || r.Size != int64(len(chinese))*(lines+1) {
				t.Fatalf("it is %s, of size %d", r.Form, r.Size)
			}
			if read := src.read.Load(); c.incremental && read > int64(len(start))/10 {
				t.Errorf("%d of %d bytes were read again", read, len(start))
			}
			end := make([]byte, 2*len(chinese))
			n, err := r.ReadAt(src, end, r.Size-int64(len(chinese)))
			if err != nil || string(end[:n]) != chinese {
				t.Errorf("the end reads %q, %v", end[:n], err)
			}
		})
	}
}
