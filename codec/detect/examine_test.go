package detect

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/utf8fs/utf8fs/codec"
)

func TestBinary(t *testing.T) {
	noise := make([]byte, 2000)
	if _, err := rand.NewChaCha8([32]byte{}).Read(noise); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{
		"png":              "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		"pdf":              "%PDF-1.4\r\n%\xe2\xe3\xcf\xd3\r\n1 0 obj\r\n",
		"postscript":       "%!PS-Adobe-3.0\r\nshowpage\r\n",
		"a late payload":   strings.Repeat("text\r\n", 200_000) + string(noise),
		"nul separators":   "alpha\x00beta\x00gamma\x00delta\x00",
		"a bom and zeros":  "\xfe\xff\x00\x00\x00\x01\x00\x02\x00\x00\x10\x00",
		"a bom and noise":  "\xff\xfe" + string(noise),
		"noise without 00": string(bytes.ReplaceAll(noise, []byte{0}, nil)),
		"16-bit numbers":   strings.Repeat("A\x00C\x00F\x00J\x00", 100),
	} {
		if !Examine([]byte(data)).Binary() {
			t.Errorf("%s is taken for text", name)
		}
	}
}

func TestASCII(t *testing.T) {
	for _, text := range []string{"", "x", "\x1b[1mbold\x1b(B\x1b[m\r\n", "end\r\n\x1a", "a\fb\n", "8=FIX.4.2\x019=65\x0135=A\x01\n"} {
		if e := Examine([]byte(text)); !e.ASCII() || !e.ValidUTF8() || e.Binary() {
			t.Errorf("%q is not taken for ASCII", text)
		}
	}
}

func TestForm(t *testing.T) {
	for _, enc := range []*codec.Encoding{codec.UTF8, codec.UTF16LE, codec.UTF16BE, codec.UTF32LE, codec.UTF32BE} {
		for _, text := range []string{"上\n🎉\n", "\U000F0000 x\n", strings.Repeat("🎉\n", 100_001)} {
			form := codec.Form{Encoding: enc, BOM: true, EOL: codec.CRLF}
			data, err := form.Encode([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			wantVerdict(t, data, Hints{}, enc, ByBOM)
			e := Examine(data)
			if want := (codec.Endings{CRLF: int64(strings.Count(text, "\n"))}); e.Form(enc) != form || e.Endings() != want || e.Damaged(enc) {
				t.Errorf("%v: got %v, %v, damaged %v", form, e.Form(enc), e.Endings(), e.Damaged(enc))
			}
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	gbk, big5 := encode(t, codec.GBK, chinese), encode(t, codec.Big5, taiwan)
	for name, c := range map[string]struct {
		data []byte
		want *codec.Encoding
	}{
		"a cut character":         {slices.Concat(gbk, []byte("// \xce\xc2\xb6\n")), codec.GBK},
		"foreign bytes":           {slices.Concat([]byte("// \xa9 2004 Andr\xe9 \n"), gbk), codec.GBK},
		"a colour in a character": {slices.Concat(big5, []byte("\xa4\x1b[31m\xa4 \n")), codec.Big5},
		"cut utf-8":               {[]byte(chinese + "// 温度上\xe9\x99\n"), codec.UTF8},
	} {
		e := Examine(c.data)
		if got := Decide(e, Hints{}).Encoding; got != c.want || !e.Damaged(got) || !e.Fits(got) || e.Form(got).Mixed {
			t.Errorf("%s: got %v, damaged %v, fits %v", name, e.Form(got), e.Damaged(got), e.Fits(got))
		}
	}
}

func TestMixedFiles(t *testing.T) {
	for _, c := range []struct {
		enc          *codec.Encoding
		legacy, utf8 string
	}{
		{codec.GBK, chinese, "// 新增\n"},
		{codec.GBK, "// 打开风扇\n", strings.Repeat(chinese, 50)},
		{codec.GBK, chinese + "// 状态\n// 系统\n// 纬\n", ""},
		{codec.ShiftJIS, japanese, japanese},
		{codec.Windows1252, "// un café\n", "// déjà vu\n"},
		{codec.Windows1251, russian, russian},
	} {
		data := append(encode(t, c.enc, c.legacy), c.utf8...)
		e := Examine(data)
		form := e.Form(Decide(e, Hints{}).Encoding)
		if form.Encoding != c.enc || form.Mixed != (c.utf8 != "") || e.Damaged(c.enc) || string(form.Decode(data)) != c.legacy+c.utf8 {
			t.Errorf("%q and %.20q: got %v", c.legacy, c.utf8, form)
		}
	}
}

func TestContradicts(t *testing.T) {
	for _, c := range []struct {
		data []byte
		enc  *codec.Encoding
		want bool
	}{
		{[]byte("ascii"), codec.GBK, false},
		{nil, codec.UTF16LE, false},
		{[]byte("ascii"), codec.UTF16LE, true},
		{[]byte{0}, codec.GBK, true},
		{[]byte("\ufeffx"), codec.GBK, true},
		{[]byte(chinese), codec.GBK, true},
		{[]byte("λ"), codec.GBK, false},
		{encode(t, codec.GBK, chinese), codec.UTF8, true},
		{encode(t, codec.GBK, chinese), codec.Windows1252, false},
		{encode(t, codec.GBK, "操作"), codec.Big5, false},
		{encode(t, codec.ShiftJIS, japanese), codec.EUCJP, true},
	} {
		if got := Examine(c.data).Contradicts(c.enc); got != c.want {
			t.Errorf("%q against %v: got %v", c.data, c.enc, got)
		}
	}
}

func TestTheWholeFileCounts(t *testing.T) {
	gbk := bytes.Repeat(encode(t, codec.GBK, strings.ReplaceAll(chinese, "\n", "\r\n")), 30_000)
	for name, c := range map[string]struct {
		data    []byte
		want    codec.Form
		damaged bool
	}{
		"nothing late":     {data: gbk, want: codec.Form{Encoding: codec.GBK, EOL: codec.CRLF}},
		"a four-byte code": {data: slices.Concat(gbk, encode(t, codec.GB18030, "ß")), want: codec.Form{Encoding: codec.GB18030, EOL: codec.CRLF}},
		"a utf-8 line":     {data: slices.Concat(gbk, []byte(chinese)), want: codec.Form{Encoding: codec.GBK, EOL: codec.CRLF, Mixed: true}},
		"a bad byte":       {data: slices.Concat(gbk, []byte{0xB6}), want: codec.Form{Encoding: codec.GBK, EOL: codec.CRLF}, damaged: true},
		"one utf-8 run":    {data: []byte("x" + strings.Repeat("温度🎉", 100_000)), want: codec.Form{Encoding: codec.UTF8, EOL: codec.LF}},
		"one gbk run":      {data: encode(t, codec.GBK, strings.Repeat("读取温度", 100_000)), want: codec.Form{Encoding: codec.GBK, EOL: codec.LF}},
	} {
		e, err := ExamineAt(bytes.NewReader(c.data), int64(len(c.data)))
		if err != nil || e != Examine(c.data) {
			t.Errorf("%s: ExamineAt differs from Examine: %v", name, err)
		}
		enc := Decide(e, Hints{}).Encoding
		if e.Form(enc) != c.want || e.Damaged(enc) != c.damaged || e.Endings() != codec.CountEndings(enc, c.data) {
			t.Errorf("%s: got %v, %v, damaged %v", name, e.Form(enc), e.Endings(), e.Damaged(enc))
		}
	}
}

// zeros is an endless file that counts what is read.
type zeros struct{ read atomic.Int64 }

func (z *zeros) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	z.read.Add(int64(len(p)))
	return len(p), nil
}

func TestExamineAt(t *testing.T) {
	var z zeros
	if e, err := ExamineAt(&z, 1<<40); err != nil || !e.Binary() || z.read.Load() > 2*headSize {
		t.Errorf("a huge binary: %v after %d bytes", err, z.read.Load())
	}
	if _, err := ExamineAt(strings.NewReader("short"), 10); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that shrank: %v", err)
	}
}

func TestTables(t *testing.T) {
	if size := unsafe.Sizeof(Evidence{}); size > 224 {
		t.Errorf("Evidence takes %d bytes", size)
	}
	for _, r := range readers() {
		if r.first+len(r.languages) > mostLanguageModels || slices.ContainsFunc(r.languages, func(t languageModel) bool { return t.model == nil }) {
			t.Errorf("%v has too many languages, or one without a model", r.enc)
		}
	}
}

func TestSample(t *testing.T) {
	for _, enc := range []*codec.Encoding{codec.GBK, codec.UTF8, codec.UTF16BE, codec.UTF32LE} {
		if got := Sample(encode(t, enc, "int a;\r\nb;\t// 温度\x1b\r\nint c;\r\n"), enc); got != "b; // 温度" {
			t.Errorf("%v: got %q", enc, got)
		}
	}
}

func FuzzExamine(f *testing.F) {
	for _, s := range samples {
		if len(s.text) < 1000 {
			f.Add(encode(f, s.enc, s.text))
		}
	}
	tree := among(files(f, 3, codec.GBK, chinese))
	f.Fuzz(func(t *testing.T, data []byte) {
		e := Examine(data)
		if e != Examine(data) {
			t.Fatal("two examinations differ")
		}
		if v := Decide(e, Hints{}); (v.Encoding == nil) != e.Binary() {
			t.Fatalf("%v for a file with Binary() = %v", v.Encoding, e.Binary())
		}
		if !utf8.Valid(data) {
			Classify(data, codec.GBK)
		}
		v := Decide(e, tree)
		if v.Encoding == nil {
			return
		}
		if !e.MayBeText() {
			t.Fatalf("%v for a file that cannot be text", v.Encoding)
		}
		if p, found := SecondEncoding(data, v.Encoding); found && p.Encoding == v.Encoding {
			t.Errorf("the second encoding is the first, %v", p.Encoding)
		}
		if sample := Sample(data, v.Encoding); strings.ContainsFunc(sample, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("the sample %q is not printable", sample)
		}
	})
}

// sourceFile returns about 10 kB of code with comments.
func sourceFile(b *testing.B, enc *codec.Encoding, comments string) []byte {
	return encode(b, enc, strings.Repeat(comments+strings.Repeat("\tif (count > limit) return report(count, limit);\r\n", 8), 20))
}

func BenchmarkSourceFile(b *testing.B) {
	for _, enc := range []struct {
		*codec.Encoding
		comments string
	}{
		{codec.ASCII, "// plain\n"}, {codec.UTF8, chinese}, {codec.GBK, chinese}, {codec.ShiftJIS, japanese},
		{codec.Windows1251, russian}, {codec.Windows1250, polish}, {codec.UTF16LE, chinese},
	} {
		data := sourceFile(b, enc.Encoding, enc.comments)
		b.Run(enc.Name(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Decide(Examine(data), Hints{})
			}
		})
	}
}

func BenchmarkLargeFile(b *testing.B) {
	data := bytes.Repeat(encode(b, codec.GBK, chinese), 2_000_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := ExamineAt(bytes.NewReader(data), int64(len(data))); err != nil {
			b.Fatal(err)
		}
	}
}
