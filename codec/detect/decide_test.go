package detect

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
)

const (
	chinese  = "// 读取传感器的温度，如果超过上限就打开风扇并且记录日志\nint limit = 80;\n// 返回当前的工作状态\n"
	japanese = "// 設定ファイルを読み込んで、その内容を画面に表示します\nint limit = 80;\n"
	taiwan   = "// 讀取設定檔案，並且在畫面上顯示內容\n"
	russian  = "{ Сумма заказа с учётом скидки }\n"
	greek    = "Δεν είναι δυνατό το άνοιγμα του αρχείου\n"
	polish   = "; główna pętla programu, która wyświetla źródło\n"
)

func encode(t testing.TB, enc *codec.Encoding, text string) []byte {
	t.Helper()
	data, err := enc.Encode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func files(t testing.TB, n int, enc *codec.Encoding, text string) []Neighbour {
	t.Helper()
	return slices.Repeat([]Neighbour{{Evidence: Examine(encode(t, enc, text)), SameLanguage: true}}, n)
}

func among(ns []Neighbour) Hints { return Hints{Neighbours: func() []Neighbour { return ns }} }

func wantVerdict(t *testing.T, data []byte, h Hints, enc *codec.Encoding, basis Basis) {
	t.Helper()
	if v := Decide(Examine(data), h); v.Encoding != enc || v.Basis != basis {
		t.Errorf("%.60q: got %v by %s %v, want %v by %s", data, v.Encoding, v.Basis, v.Candidates, enc, basis)
	}
}

// samples is a short text for each encoding that statistics should name.
var samples = []struct {
	enc  *codec.Encoding
	text string
}{
	{codec.GBK, chinese},
	{codec.GBK, `Name = "宋体"`},
	{codec.GB18030, chinese + "// 𠀀 ß\n"},
	{codec.Big5, taiwan},
	{codec.Big5HKSCS, taiwan + "// 呢個係我嘅檔案\n"},
	{codec.ShiftJIS, japanese},
	{codec.ShiftJIS, "資料\nソフト一覧表.txt\n"},
	{codec.ShiftJIS, "' ﾌｧｲﾙを開く\n"},
	{codec.ShiftJIS, "0,ﾎﾝﾃﾝ ｴｲｷﾞﾖｳﾌﾞ,1000\n1,ﾔﾏﾀﾞ ﾀﾛｳ,2000\n"},
	{codec.ShiftJIS, "20001ﾐｽﾞﾎ           001ﾄｳｷﾖｳ          11234567ｽｽﾞｷ ｲﾁﾛｳ                     0000050000\n"},
	{codec.EUCJP, japanese},
	{codec.EUCKR, "// 설정 파일을 읽어서 화면에 표시한다\n"},
	{codec.Windows1252, "// un café\n"},
	{codec.Windows1252, "/* the device’s clock */\n"},
	{codec.Windows1252, "Copyright © 2004\n"},
	{codec.Windows1252, "wait 5 µs at 25 °C\n"},
	{codec.Windows1252, "Größe der Datei ändern\n"},
	{codec.Windows1252, strings.Repeat("int x;\n", 100_000) + "// un café\n"},
	{codec.Windows1250, "-- Město žije a řeka teče příliš pomalu\n"},
	{codec.Windows1250, polish},
	{codec.ISO8859_2, polish + "błąd\n"},
	{codec.IBM852, polish},
	{codec.Windows1251, russian},
	{codec.KOI8R, russian},
	{codec.IBM866, russian},
	{codec.ISO8859_5, russian},
	{codec.Windows1253, "Άνοιγμα αρχείου για ανάγνωση\n"},
	{codec.Windows1253, "Button=Άκυρο\n"},
	{codec.IBM737, greek},
	{codec.IBM869, greek},
	{codec.IBM775, "Nepavyko įkelti failų, nes trūksta leidimų šiam įrenginiui\n"},
	{codec.IBM857, "Dosya açılamadı, lütfen değişiklikleri kaydedin\n"},
	{codec.IBM861, "Ekki tókst að opna skrána, því að hún er læst\n"},
	{codec.IBM864, "\ufe8d\ufedf\ufee3\ufedf\ufed1 \ufecf\ufef3\ufead \ufee3\ufeed\ufe9f\ufeed\ufea9 \ufed3\ufef2 \ufe8d\ufedf\ufed7\ufead\ufeb9\n"},
	{codec.IBM1125, "Не вдалося відкрити файл, бо він уже існує\n"},
	{codec.Windows1258, "Không thể mở tập tin được yêu cầu\n"},
	{codec.ISO8859_7, "Άνοιγμα αρχείου για ανάγνωση\n"},
	{codec.Windows1254, "Dosya açılamadı, lütfen değişiklikleri kaydedin\n"},
	{codec.Windows1255, "לא ניתן לפתוח את הקובץ\n"},
	{codec.Windows1256, "تعذر فتح الملف المطلوب\n"},
	{codec.Windows1257, "Nepavyko įkelti failų, nes trūksta leidimų šiam įrenginiui\n"},
	{codec.Windows874, "ไม่สามารถเปิดแฟ้มได้\n"},
	{codec.IBM437, "╔════╤════╗\n║ ok │ no ║\n╚════╧════╝\n"},
	{codec.IBM850, "Relatório de situação e configurações\n"},
	{codec.Macintosh, "Le système a créé la fenêtre\n"},
	{codec.UTF16LE, "[main]\nname=配置文件\nsize=10\n"},
	{codec.UTF16BE, japanese},
	{codec.UTF16LE, russian},
	{codec.UTF32LE, chinese},
	{codec.UTF32BE, russian},
}

func TestAFileAlone(t *testing.T) {
	for _, s := range samples {
		wantVerdict(t, encode(t, s.enc, s.text), Hints{}, s.enc, ByStatistics)
	}
	wantVerdict(t, []byte("Subject: \x1b$B@_Dj\x1b(B\n"), Hints{}, codec.ISO2022JP, ByStatistics)
}

func TestUTF8StaysUTF8(t *testing.T) {
	texts := []string{"// 5 µs", "café", "© 2020", "25 °C", "±1", "温度", "✅", "да", "Ελλάδα", "հայերեն", "हिन्दी", "a\u00a0b", "\ufffd"}
	for _, s := range samples {
		if s.enc.Unit() > 1 {
			continue
		}
		h := among(files(t, 8, s.enc, s.text))
		h.Rules, h.Flag = []*codec.Encoding{s.enc}, s.enc
		for _, text := range append(texts, s.text) {
			wantVerdict(t, []byte(text), h, codec.UTF8, ByUTF8)
		}
	}
}

func TestNeighbours(t *testing.T) {
	tree := among(files(t, 4, codec.GBK, chinese))
	for _, word := range []string{"状态", "模式", "目录", "系统"} {
		if v := Decide(Examine(encode(t, codec.GBK, "// "+word+"\n")), tree); v.Encoding != codec.GBK {
			t.Errorf("%s, which is also valid UTF-8: got %v", word, v.Encoding)
		}
	}
	wantVerdict(t, []byte("/* the device\x92s clock */\n"), tree, codec.Windows1252, ByStatistics)
	wantVerdict(t, encode(t, codec.ShiftJIS, japanese), tree, codec.ShiftJIS, ByStatistics)
	wantVerdict(t, encode(t, codec.EUCJP, "// 化\n"), among(files(t, 9, codec.EUCJP, japanese)), codec.EUCJP, ByNeighbours)

	// Among encodings that read alike, the tree's can store the tree's language.
	wantVerdict(t, encode(t, codec.EUCJP, "y/０１２３４５６７８９/0123456789/\n"), among(files(t, 4, codec.EUCJP, japanese)), codec.EUCJP, ByNeighbours)
	wantVerdict(t, []byte("// un caf\xe9\n"), among(files(t, 4, codec.Windows1250, polish)), codec.Windows1250, ByNeighbours)
	wantVerdict(t, []byte("// un caf\xe9\n"), among([]Neighbour{{Known: codec.ISO8859_1}}), codec.ISO8859_1, ByNeighbours)
	wantVerdict(t, encode(t, codec.GBK, "// 中\n"), among(files(t, 4, codec.GB18030, chinese+"ß")), codec.GBK, ByStatistics)
}

func TestClearFilesDoNotAskTheNeighbours(t *testing.T) {
	h := Hints{Neighbours: func() []Neighbour {
		t.Error("the neighbours were asked")
		return nil
	}}
	for _, data := range [][]byte{encode(t, codec.GBK, chinese), encode(t, codec.Windows1251, russian), []byte("café"), []byte("x"), {0}} {
		Decide(Examine(data), h)
	}
}

func TestOrderOfEvidence(t *testing.T) {
	data := []byte("5 \xa4 l'\xe9t\xe9\n")
	h := Hints{
		Rules:    []*codec.Encoding{codec.UTF8, codec.UTF16LE, codec.GBK, codec.KOI8R},
		Declared: codec.ISO8859_15,
		Flag:     codec.Windows1251,
	}
	wantVerdict(t, append([]byte("\ufeff"), data...), h, codec.UTF8, ByBOM)
	wantVerdict(t, data, h, codec.KOI8R, ByRule)
	wantVerdict(t, []byte("Juha Yrj\xf6l\xe4\n"), Hints{Rules: []*codec.Encoding{codec.ShiftJIS}}, codec.Windows1252, ByStatistics)
	h.Rules = h.Rules[:2]
	wantVerdict(t, data, h, codec.ISO8859_15, ByDeclaration)
	h.Declared = codec.UTF8
	wantVerdict(t, data, h, codec.Windows1251, ByFlag)
	wantVerdict(t, encode(t, codec.GB18030, chinese+"ß"), Hints{Declared: codec.GBK}, codec.GB18030, ByDeclaration)
}

func TestATemplatesDeclaration(t *testing.T) {
	h := Hints{Declared: codec.Windows1252}
	wantVerdict(t, encode(t, codec.Windows1251, russian), h, codec.Windows1251, ByStatistics)
	wantVerdict(t, encode(t, codec.Windows1251, "Да"), h, codec.Windows1252, ByDeclaration)
}

func TestDoubtfulUTF8(t *testing.T) {
	data := encode(t, codec.GBK, "// 位\n") // λ in UTF-8
	wantVerdict(t, data, Hints{}, codec.UTF8, ByUTF8)
	wantVerdict(t, data, Hints{Flag: codec.Windows1252, Rules: []*codec.Encoding{codec.ISO8859_1}}, codec.UTF8, ByUTF8)
	wantVerdict(t, encode(t, codec.GBK, "// 状态\n"), Hints{Flag: codec.GBK}, codec.GBK, ByFlag)
}

func TestTheFlagAllowsForDamage(t *testing.T) {
	for enc, data := range map[*codec.Encoding]string{
		codec.GBK:         "x \xce\xc2\xb6 x\n",
		codec.ShiftJIS:    "x \x81 x\n",
		codec.Windows1252: "x \x81\xe9\x9d x\n",
	} {
		wantVerdict(t, []byte(data), Hints{Flag: enc, Expect: ExpectText}, enc, ByFlag)
	}
	wantVerdict(t, []byte("un caf\xe9 \xe0 c\xf4t\xe9\n"), Hints{Flag: codec.GBK}, codec.Windows1252, ByStatistics)
}

func TestUndecided(t *testing.T) {
	data := []byte("writeln('\xfe Save header');\n")
	e := Examine(data)
	v := Decide(e, Hints{})
	if v.Basis != Undecided || v.Encoding != codec.ASCII || len(v.Candidates) < 2 {
		t.Fatalf("got %v", v)
	}
	if bytes.Equal(v.Candidates[0].Decode(data), v.Candidates[1].Decode(data)) {
		t.Errorf("%v read alike", v.Candidates)
	}
	wantVerdict(t, data, Hints{Guess: true}, v.Candidates[0], ByStatistics)
}

func TestExclude(t *testing.T) {
	data, excluded := encode(t, codec.GBK, chinese), []*codec.Encoding{codec.GBK}
	wantVerdict(t, data, Hints{Exclude: excluded}, codec.ASCII, Undecided)
	wantVerdict(t, data, Hints{Exclude: codec.All(), Guess: true}, codec.ASCII, Undecided)
	wantVerdict(t, encode(t, codec.Windows1250, "główna pętla"), Hints{Exclude: []*codec.Encoding{codec.Windows1250}}, codec.ISO8859_2, ByStatistics)
}

func TestAgree(t *testing.T) {
	gbk, utf8 := files(t, 4, codec.GBK, chinese), files(t, 4, codec.UTF8, chinese)
	far := slices.Clone(utf8)
	for i := range far {
		far[i].Distance = 2
	}
	for name, c := range map[string]struct {
		ns      []Neighbour
		exclude []*codec.Encoding
		want    *codec.Encoding
	}{
		"none":                {},
		"ascii":               {ns: files(t, 3, codec.UTF8, "x")},
		"legacy":              {ns: gbk, want: codec.GBK},
		"utf-8":               {ns: utf8, want: codec.UTF8},
		"utf-16":              {ns: files(t, 2, codec.UTF16LE, chinese), want: codec.UTF16LE},
		"a stranger":          {ns: slices.Concat(gbk, utf8[:1]), want: codec.GBK},
		"split":               {ns: slices.Concat(gbk, utf8)},
		"the nearer":          {ns: slices.Concat(gbk, far), want: codec.GBK},
		"excluded":            {ns: gbk, exclude: []*codec.Encoding{codec.GBK}},
		"readings that agree": {ns: slices.Concat(files(t, 2, codec.Windows1250, polish), files(t, 2, codec.Windows1250, "znaków")), want: codec.Windows1250},
	} {
		if got, ok := Agree(c.ns, c.exclude); got != c.want || ok != (c.want != nil) {
			t.Errorf("%s: got %v, %v, want %v", name, got, ok, c.want)
		}
	}
}
