package detect

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
)

// changes reports whether a mount would show other bytes than data.
func changes(data []byte, h Hints) bool {
	e := Examine(data)
	v := Decide(e, h)
	return v.Encoding != nil && !bytes.Equal(e.Form(v.Encoding).Decode(data), data)
}

func noiseOf(size int) []byte {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	return noise
}

func samplesOf(size int, at func(i float64) float64) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(at(float64(i)))
	}
	return string(data)
}

func TestRandomBytesAreNotText(t *testing.T) {
	tree := among(slices.Repeat([]Neighbour{{Evidence: Examine(encode(t, codec.GBK, chinese))}}, 4))
	for _, size := range []int{16, 24, 32, 64, 128} {
		for data := range slices.Chunk(noiseOf(1000*size), size) {
			if changes(data, Hints{}) || changes(data, tree) {
				t.Errorf("%q is converted", data)
			}
		}
	}
}

func TestDataWithoutNULsIsNotText(t *testing.T) {
	tar := "notes.txt" + strings.Repeat("\x00", 91) + strings.Repeat("0000644\x00", 6) + " 0" + strings.Repeat("\x00", 100) + "ustar\x0000root\x00\x00root\x00\x00"
	gbk := string(encode(t, codec.GBK, strings.Repeat(chinese, 500)))
	for name, data := range map[string]string{
		"erased flash":       strings.Repeat("\xff", 1<<20),
		"flash with a label": "firmware image\r\n" + strings.Repeat("\xff", 100),
		"a formatted floppy": strings.Repeat("\xf6", 4096),
		"messagepack":        "\x82\xa4user\xabhello world\xa2id\xcc\x80",
		"cbor":               "\xa2dpathkexample.comdnamekhello world",
		"protobuf":           "\x0a\x05caf\xc3\xa9\x10\x96\x01\x1a\x0dhello world\r\n",
		"netpbm":             "P5\n# made by hand\n16 2 255\nsome dark pixels\r\nthat are ASCII",
		"8-bit sound":        samplesOf(8000, func(i float64) float64 { return 128 + 40*math.Sin(i/9) }),
		"a light picture":    samplesOf(8000, func(i float64) float64 { return 239 + 3*math.Sin(i*i) }),
		"terminal codes":     "\r\x1b[3g        \x1bH        \x1bH\r",
		"a counted string":   "\x19First line\r\nSecond line\r\n",
		"a length, and text": "\x00\x00\x01\x2c" + gbk[:300],
		"text, then data":    strings.Repeat(" \t", 4096) + strings.Repeat("\xdb\x08\xb0\x01\xdc\x19\xb2\x0f", 2000),
		"an installer":       "#!/bin/sh\r\n" + strings.Repeat("echo unpacking\r\n", 9000) + string(bytes.ReplaceAll(noiseOf(600), []byte{0}, nil)),
		"a binary trailer":   gbk + "\x2c\x01\x00\x00",
		"a tar of text":      tar + gbk,
		"records":            strings.Repeat("name\x00\x00\x00\x00\xc9\xcf\x00\x00\r\n", 50),
		"a bom, and a key":   "\xff\xfe\x87\x71\x3e\x35\xf8\xb8\xd3\xb2\xdd\x57\x9b\x63\xf6\xbd",
		"ebcdic":             "\xc8\x85\x93\x93\x96\x40\xa6\x96\x99\x93\x84\x6b\x40\xa3\x88\x89\xa2\x40\x89\xa2\x40\x81\x40\xa3\x85\xa2\xa3\x4b\x15",
	} {
		if changes([]byte(data), Hints{}) || changes([]byte(data), Hints{Guess: true, Flag: codec.Windows1252}) {
			t.Errorf("%s is converted", name)
		}
	}
}

func TestTextWithAFewNULs(t *testing.T) {
	nuls := func(n int) string { return strings.Repeat("\x00", n) }
	sauce := "\x1aSAUCE00Title" + nuls(30) + "Author" + nuls(34) + "19960401\x10\x02\x00\x00\x01\x01P\x00\x19\x00" + nuls(28)
	for name, c := range map[string]struct {
		enc  *codec.Encoding
		text string
	}{
		"a stray one":      {codec.IBM866, russian + "const a\x00 = 1;\n"},
		"a late one":       {codec.GBK, strings.Repeat(chinese, 9000) + "\x00" + chinese},
		"after rtf":        {codec.ASCII, "{\\rtf1\\ansi Hello there}\r\n\x00"},
		"a rotated log":    {codec.ShiftJIS, nuls(64) + japanese},
		"a large hole":     {codec.ShiftJIS, nuls(1<<20) + japanese},
		"a crash in a log": {codec.GBK, chinese + nuls(5000) + chinese},
		"padding":          {codec.Windows1251, russian + nuls(1<<20)},
		"padded utf-16":    {codec.UTF16LE, "\ufeff" + russian + nuls(4000)},
		"sauce":            {codec.IBM437, "╔════╗\r\n║ the best board in town ║\r\n╚════╝\r\n" + sauce},
	} {
		data, err := c.enc.AppendEncode(nil, []byte(c.text))
		if v := Decide(Examine(data), Hints{}); err != nil || v.Encoding != c.enc {
			t.Errorf("%s: got %v, %v", name, v, err)
		}
	}
}

func TestWhatSettlesADoubt(t *testing.T) {
	data := encode(t, codec.GBK, "温度")
	if v := Decide(Examine(data), Hints{}); v.Encoding != nil || v.Basis != Doubtful || len(v.Candidates) == 0 {
		t.Errorf("alone: got %v", v)
	}
	tree, otherTypes := files(t, 3, codec.GBK, chinese), files(t, 3, codec.GBK, chinese)
	for i := range otherTypes {
		otherTypes[i].SameLanguage = false
	}
	wantVerdict(t, data, among(otherTypes), nil, Doubtful)
	for name, h := range map[string]Hints{
		"its name":      {Expect: ExpectText},
		"a declaration": {Declared: codec.GBK},
		"a rule":        {Rules: []*codec.Encoding{codec.GBK}},
		"its own type":  among(tree),
	} {
		if v := Decide(Examine(data), h); v.Encoding != codec.GBK {
			t.Errorf("by %s: got %v", name, v)
		}
	}
	wantVerdict(t, noiseOf(64), Hints{Expect: ExpectText}, nil, ByStatistics)
}

func TestExpectBinarySparesClearText(t *testing.T) {
	h := Hints{Expect: ExpectBinary}
	wantVerdict(t, encode(t, codec.GBK, chinese), h, codec.GBK, ByStatistics)
	wantVerdict(t, append([]byte("\xff\xfe"), encode(t, codec.UTF16LE, chinese)...), h, codec.UTF16LE, ByBOM)
	wantVerdict(t, []byte("a\r\nb\r\n"), h, codec.ASCII, ByUTF8)
	wantVerdict(t, encode(t, codec.GBK, chinese+"\x00"+chinese), h, nil, ByRule)
	wantVerdict(t, []byte("writeln('\xfe Save header');\n"), h, nil, ByRule)
}

func TestValidUTF8NeedsOtherEvidence(t *testing.T) {
	for _, text := range []string{"e = [\"\u2028\", \"\u2029\"];\n", "order (ŪGJRMV)\n", string(encode(t, codec.GBK, "// 状态 目录 系统\n"))} {
		wantVerdict(t, []byte(text), Hints{}, codec.UTF8, ByUTF8)
		wantVerdict(t, []byte(text), among(files(t, 20, codec.UTF8, text)), codec.UTF8, ByUTF8)
		wantVerdict(t, []byte(text), among(files(t, 4, codec.Windows1250, polish)), codec.UTF8, ByUTF8)
	}
}

func TestRawBytesInUTF8AreDamage(t *testing.T) {
	const blob = "\x9f\xe3\x81\xb2\xc7\xf0\x41\xd8\x8d"
	long := string(bytes.ReplaceAll(bytes.ReplaceAll(noiseOf(400), []byte{0}, []byte(`\0`)), []byte("\n"), []byte(`\n`)))
	for _, dump := range []string{
		"INSERT INTO a VALUES ('Größe');\nINSERT INTO b VALUES ('" + blob + "','Müller');\n",
		"INSERT INTO b VALUES ('" + blob + "','Müller','Straße');\n",
		"INSERT INTO a VALUES ('温度传感器');\nINSERT INTO b VALUES ('" + blob + "');\n",
		strings.Repeat("INSERT INTO a VALUES ('Größe');\n", 20) + "INSERT INTO b VALUES ('" + long + "');\n",
	} {
		e := Examine([]byte(dump))
		if v := Decide(e, Hints{Expect: ExpectText}); v.Encoding != codec.UTF8 || !e.Damaged(codec.UTF8) {
			t.Errorf("%.70q: got %v", dump, v)
		}
	}
}

func TestAnUnknownEncodingIsUndecided(t *testing.T) {
	mazovia := strings.NewReplacer("ą", "\x86", "ć", "\x8d", "ę", "\x91", "ł", "\x92", "ń", "\xa4", "ó", "\xa2", "ś", "\x9e", "ź", "\xa6", "ż", "\xa7")
	data := []byte(mazovia.Replace("Nie można otworzyć pliku, ponieważ ścieżka jest błędna.\nNaciśnij dowolny klawisz, aby zakończyć pracę.\nWłóż dyskietkę źródłową do napędu.\n"))
	wantVerdict(t, data, Hints{}, codec.ASCII, Undecided)
	wantVerdict(t, data, among(files(t, 6, codec.IBM852, polish)), codec.ASCII, Undecided)
}

func TestALanguageWithNoModelReadsInACommonEncoding(t *testing.T) {
	// Mongolian, with the Ukrainian letters that stand for its two own in Windows-1251.
	const mongolian = "Єнєєдєр бид шинэ програм суулгах гэж байна.\nЇргэлжлїїлэхийн ємнє бїх цонхыг хаана уу.\n" +
		"Хэрэглэгчийн нэр болон нууц їгээ оруулаад дараах товчийг дарна.\nФайлыг хуулах їед алдаа гарлаа, дахин оролдож їзнэ її.\n" +
		"Тєхєєрємжид хїрэлцэх зай байхгїй тул єєр хавтас сонгох хэрэгтэй.\n"
	wantVerdict(t, encode(t, codec.Windows1251, mongolian), Hints{}, codec.Windows1251, ByStatistics)
}

func TestATableOfLettersNamesNoRareEncoding(t *testing.T) {
	table := "\" Each line has some keys, and the character that they give.\n"
	for i, letter := range []rune("ľščťžýáíéúäňô§áÁéÉíÍĺĹóÓŕŔúÚýÝäÄčČďĎľĽňŇôÔšŠťŤžŽ") {
		table += fmt.Sprintf("=%c %c\n", 'a'+i%26, letter)
	}
	wantVerdict(t, encode(t, codec.Windows1250, table), Hints{Expect: ExpectText}, codec.ASCII, Undecided)

	table = "switch (key) {\n"
	for _, letter := range "йцукенгшщзхъфывапролджэ" {
		table += fmt.Sprintf("case '%c':\n", letter)
	}
	if v := Decide(Examine(encode(t, codec.KOI8R, table)), among(files(t, 4, codec.KOI8R, russian))); v.Encoding != codec.KOI8R {
		t.Errorf("among Russian files: got %v", v)
	}
}

func TestAShortFileFollowsNeighboursThatReadIt(t *testing.T) {
	for _, c := range []struct {
		enc          *codec.Encoding
		around, text string
	}{
		{codec.Windows1252, "Não há informação sobre a situação\n", "A romã da cristã, o divã do clichê\n"},
		{codec.Windows1252, "Größe der Datei ändern\n", "La ñ de Núñez\n"},
		{codec.Windows1251, russian, "case 'ъ':\n"},
		{codec.IBM866, russian, "x = '╫';\n"},
		{codec.ShiftJIS, japanese, "\ue000\n"},
		{codec.GBK, chinese, "\ue000\ue001\n"},
		{codec.EUCKR, "// 설정 파일을 읽어서 화면에 표시한다\n", "┌─┬┐\n"},
		{codec.EUCJP, japanese, "# 〓 and †\n"},
	} {
		h := among(files(t, 4, c.enc, c.around))
		h.Expect = ExpectText
		if v := Decide(Examine(encode(t, c.enc, c.text)), h); v.Encoding != c.enc {
			t.Errorf("%q among %v: got %v", c.text, c.enc, v)
		}
	}
	western := among(files(t, 8, codec.Windows1252, "Não há informação sobre a situação\n"))
	wantVerdict(t, encode(t, codec.Windows1250, polish), western, codec.Windows1250, ByStatistics)
	wantVerdict(t, []byte("// un caf\xe9 cr\xe8me\n"), among(files(t, 8, codec.Windows1251, russian)), codec.Windows1252, ByStatistics)
}

func TestSecondEncoding(t *testing.T) {
	const german = "Größe ändern\nÜberprüfung läuft\nStraße für Bücher\n"
	for _, c := range []struct {
		first, second *codec.Encoding
		text, other   string
	}{
		{codec.KOI8R, codec.Windows1251, russian, russian},
		{codec.GBK, codec.Big5, strings.Repeat(chinese, 2000), taiwan},
		{codec.ShiftJIS, codec.EUCJP, japanese, japanese},
		{codec.Windows1252, codec.IBM437, german, german},
	} {
		data := encode(t, c.first, c.text)
		if p, found := SecondEncoding(data, c.first); found {
			t.Errorf("%v alone: found %v", c.first, p)
		}
		p, found := SecondEncoding(append(data, encode(t, c.second, c.other)...), c.first)
		if !found || p.Encoding != c.second || p.Line != strings.Count(c.text, "\n")+1 {
			t.Errorf("%v after %v: got %v in line %d", c.second, c.first, p.Encoding, p.Line)
		}
	}
}
