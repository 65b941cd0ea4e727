package stream

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

const (
	chinese  = "// 读取传感器的温度，如果超过上限就打开风扇\nint limit = 80;\n// 返回当前的工作状态\n"
	japanese = "設定ファイルを読み込んで、その内容を画面に表示します\r\n"
	warning  = "wsl: 检测到代理配置，但是没有生效。\r\n"
)

// A stretch is some text and the encoding in which a stream holds it.
type stretch struct {
	enc  *codec.Encoding
	text string
}

func plain(text string) stretch { return stretch{codec.UTF8, text} }
func gbk(text string) stretch   { return stretch{codec.GBK, text} }
func le(text string) stretch    { return stretch{codec.UTF16LE, text} }
func be(text string) stretch    { return stretch{codec.UTF16BE, text} }

func join(t testing.TB, stretches ...stretch) (stored []byte, text string) {
	t.Helper()
	for _, s := range stretches {
		body, marked := strings.CutPrefix(s.text, "\ufeff")
		data, err := codec.Form{Encoding: s.enc, BOM: marked}.Encode([]byte(body))
		if err != nil {
			t.Fatal(err)
		}
		stored, text = append(stored, data...), text+body
	}
	return stored, text
}

// inChunks decodes data a few bytes at a time, with f after each chunk.
func inChunks(data []byte, size int, f flow, o Options) string {
	d := decoder{legacy: guesser{Options: o}}
	var out, held []byte
	var n int
	for chunk := range slices.Chunk(data, size) {
		held = append(held, chunk...)
		out, n = d.decode(out, held, f)
		held = held[n:]
	}
	out, n = d.decode(out, held, ended)
	if n != len(held) {
		panic("bytes are left at the end")
	}
	return string(out)
}

var mixtures = map[string][]stretch{
	"ascii":                      {plain("STDERR: wsl\nok\n\n$ ")},
	"utf-8":                      {plain("编译完成 ✅\r\n5 µs\nλ\nСд\n")},
	"nul separators":             {plain("./a\x00./b.c\x00./src/main.c\x00./資料\x00M\x00README\x00")},
	"short names":                {plain("foo\x00bar\x00baz\x00./a\x00./b\x00./c\x00")},
	"git log -z":                 {plain("commit 1\n\n    Fix it\n\x00commit 2\n\n    Break it\n\x00")},
	"gbk":                        {gbk(chinese)},
	"gbk valid as utf-8":         {gbk(chinese + "// 状态\n目录\n")},
	"utf-8 among gbk":            {gbk(chinese), plain("5 µs\ncafé\n错误：找不到符号\n"), gbk(chinese)},
	"gbk then shift_jis":         {gbk(chinese), {codec.ShiftJIS, japanese}, gbk(chinese)},
	"gbk then korean":            {gbk(chinese), {codec.EUCKR, "설정 파일을 읽어서 화면에 표시한다\n"}},
	"1252 then gbk":              {{codec.Windows1252, "Le système n'a pas trouvé le fichier spécifié.\n"}, gbk(chinese)},
	"866 with utf-8 look-alikes": {{codec.IBM866, "показывать в списке размер строки для секции\n"}},
	"gbk with utf-8 look-alikes": {gbk(chinese + "媒体是第几季\n身份凭证失效\n")},
	"a letter after many lines":  {{codec.KOI8R, strings.Repeat("// выбор\n", 30) + "case 'Д':\ncase 'ё':\n"}},
	"866":                        {{codec.IBM866, "Не удается найти указанный файл.\r\nДа\r\n"}},
	"a short line learns":        {{codec.Big5, "讀取設定檔案，並且在畫面上顯示內容\n是\n中\n"}},
	"quoted by a compiler":       {plain("a.c:1: 错误：‘"), gbk("温度上限"), plain("’未声明\n")},
	"no gap":                     {plain("错误：找不到符号"), gbk("读取传感器的温度"), plain("，编译失败\n")},
	"utf-8 word in a 1252 line":  {plain("déjà vu: "), {codec.Windows1252, "le fichier spécifié\n"}},
	"utf-16 then utf-8":          {le(warning), plain("编译完成 ✅\n")},
	"utf-16 then ascii":          {le(warning + warning), plain("ok\nx\n"), le(warning)},
	"utf-16 then gbk":            {le(warning), gbk(chinese)},
	"big-endian":                 {plain("start\n"), be(warning + japanese), plain("end\n")},
	"both orders":                {le(warning), be(japanese), le("done 🎉\n")},
	"with boms":                  {le("\ufeff" + warning), be("\ufeff" + japanese)},
	"a bom and no nul":           {le("\ufeff你好世界")},
	"utf-16 inside a line":       {plain("STDERR: "), le(warning), plain("ok\n")},
	"utf-16 with no line ending": {le("wsl: warning"), plain("total 12\n")},
	"utf-16 that looks ascii":    {le("你好世界\n")},
	"utf-16 with a 0a byte":      {le("上海的天气不错\r\n上午\r\n")},
	"utf-16 in russian":          {le("Не удается найти файл\n")},
	"utf-16 prompt":              {le("Continue? ")},
	"яю is no bom":               {{codec.Windows1251, "Выполняю проверку файлов\n"}},
}

func TestEveryChunkSize(t *testing.T) {
	for name, stretches := range mixtures {
		t.Run(name, func(t *testing.T) {
			data, want := join(t, stretches...)
			for size := 1; size <= len(data); size++ {
				if got := inChunks(data, size, flowing, Options{}); got != want {
					t.Fatalf("in chunks of %d: got %q, want %q", size, got, want)
				}
			}
		})
	}
}

func TestLongLines(t *testing.T) {
	text := "x" + strings.Repeat("读取传感器的温度", 2000)
	for _, s := range []stretch{plain(text), gbk(text), le(text + "🎉\n"), be(text), le(strings.Repeat("a🎉", 3000))} {
		data, want := join(t, s)
		for _, size := range []int{7, 1000, len(data)} {
			if inChunks(data, size, flowing, Options{}) != want {
				t.Errorf("%s in chunks of %d: wrong text", s.enc, size)
			}
		}
	}
}

func TestPausesKeepCharactersWhole(t *testing.T) {
	for _, stretches := range [][]stretch{
		{plain("编译完成 ✅ déjà 🎉\n")},
		{le(warning + "done 🎉\r\n")},
		{le("\ufeff" + warning)},
	} {
		data, want := join(t, stretches...)
		for size := 1; size <= len(data); size++ {
			if got := inChunks(data, size, paused, Options{}); got != want {
				t.Errorf("pausing every %d bytes: got %q, want %q", size, got, want)
			}
		}
	}
}

func TestOnePauseAnywhereInLegacyText(t *testing.T) {
	data, want := join(t, gbk(chinese+chinese))
	for cut := len(data) / 2; cut < len(data); cut++ {
		if got := inChunks(data, cut, paused, Options{}); got != want {
			t.Errorf("pausing at %d: got %q", cut, got)
		}
	}
}

func TestOptions(t *testing.T) {
	data, _ := join(t, gbk("中\n"))
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{}, "中\n"},
		{Options{Prefer: codec.Windows1251}, string(codec.Windows1251.Decode(data))},
		{Options{Prefer: codec.UTF8}, "中\n"},
	} {
		if got := inChunks(data, 1, flowing, c.options); got != c.want {
			t.Errorf("%v: got %q, want %q", c.options, got, c.want)
		}
	}
	if got := inChunks(data, 1, flowing, Options{Exclude: []*codec.Encoding{codec.GBK}}); got == "中\n" {
		t.Error("an excluded encoding was chosen")
	}
	data, want := join(t, stretch{codec.ShiftJIS, japanese})
	if got := inChunks(data, 1, flowing, Options{Prefer: codec.GBK}); got != want {
		t.Errorf("clear Shift_JIS with GBK preferred: got %q", got)
	}
}

func TestCutUTF8StaysUTF8(t *testing.T) {
	want := "编译完" + string([]rune{codec.Escape(0xE6), codec.Escape(0x88)}) + "...\n"
	if got := inChunks([]byte("编译完\xe6\x88...\n"), 1, flowing, Options{}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	for _, stretches := range mixtures {
		data, _ := join(f, stretches...)
		f.Add(data, uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		whole := inChunks(data, len(data)+1, flowing, Options{})
		if got := inChunks(data, int(size)+1, flowing, Options{}); got != whole {
			t.Errorf("in chunks %q, at once %q", got, whole)
		}
		for _, got := range []string{whole, inChunks(data, int(size)+1, paused, Options{})} {
			if !utf8.ValidString(got) {
				t.Errorf("not UTF-8: %q", got)
			}
			if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && got != string(data) {
				t.Errorf("UTF-8 changed to %q", got)
			}
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	for _, s := range []stretch{plain(chinese), gbk(chinese), le(chinese), {codec.Windows1252, "Le système n'a pas trouvé le fichier.\nok\n"}} {
		b.Run(s.enc.Name(), func(b *testing.B) {
			data, _ := join(b, s)
			data = bytes.Repeat(data, 10000)
			w := NewWriter(io.Discard, Options{})
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := w.Write(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
