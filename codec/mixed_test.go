package codec

import (
	"strings"
	"testing"
)

func TestReadsAsUTF8(t *testing.T) {
	for e, texts := range map[*Encoding][]string{
		GBK:         {"状态", "模式", "目录", "// 系统", "小写", "ID模式", "a目录", "2楼", "路", "中文", "ascii"},
		ShiftJIS:    {"ﾃｽ", "日本語"},
		Windows1251: {"Рё", "Привет"},
		IBM866:      {"шаг"},
		Windows1252: {"café", "«CAFÉ»"},
	} {
		for _, text := range texts {
			if e.ReadsAsUTF8(mustEncode(t, Form{Encoding: e}, text)) {
				t.Errorf("%v %q is taken for UTF-8", e, text)
			}
		}
	}
	for _, e := range []*Encoding{GBK, Big5, ShiftJIS, EUCJP, EUCKR, Windows1251, Windows1252} {
		for _, text := range []string{"// 你好", "中", "5 µs", "café", "Größe", "© 2020", "Привет", "Да, нет", "한글", "it’s", "done ✅", "25°C", "École"} {
			if !e.ReadsAsUTF8([]byte(text)) {
				t.Errorf("UTF-8 %q is taken for %v", text, e)
			}
		}
	}
}

func TestMixed(t *testing.T) {
	f := Form{Encoding: GBK, EOL: CRLF, Mixed: true}
	gbk := func(text string) string { return string(mustEncode(t, Form{Encoding: GBK}, text)) }
	stored := gbk("// 状态\r\n") + "// 你好 ✅ 1\r\n" + gbk("// 中文 1\r\n")
	equal(t, "view", f.Decode([]byte(stored)), []byte("// 状态\n// 你好 ✅ 1\n// 中文 1\n"))

	for name, c := range map[string]struct{ text, want string }{
		"edited":           {"// 状态\n// 您好 ✅ 2\n// 中文字 2\n", gbk("// 状态\r\n") + "// 您好 ✅ 2\r\n" + gbk("// 中文字 2\r\n")},
		"edited and added": {"// 你好 1\n// 新增\n", "// 你好 1\r\n" + gbk("// 新增\r\n")},
		"moved and edited": {"// 状态\n// 中文 1\n/* 你好 */\n", gbk("// 状态\r\n// 中文 1\r\n") + "/* 你好 */\r\n"},
		"held character":   {"// 状态\n// 你好 ✅ 1\n// 中文 1\n✅\n", stored + "✅\r\n"},
		"would misread":    {"// 状态\n// 你好 ✅ 1\n// 中文 1\ncaf茅\n", stored + "caf茅\r\n"},
	} {
		equal(t, name, mustSplice(t, f, stored, c.text), []byte(c.want))
	}
	if e := f.Edit([]byte(stored)); !e.Can('✅') || e.Can('😀') || e.Check([]byte("✅")) != nil {
		t.Error("only the characters that the file holds are allowed beyond GBK")
	}
}

func TestMixedLinesLongerThanABlock(t *testing.T) {
	f := Form{Encoding: GBK, Mixed: true}
	for shift := range 8 {
		line := strings.Repeat("f", blockSize-4+shift) + "é " + strings.Repeat("你好", blockSize) + "\n"
		stored := line + string(mustEncode(t, Form{Encoding: GBK}, line))
		checkReading(t, f, []byte(stored), 1000)
		equal(t, "view", f.Decode([]byte(stored)), []byte(line+line))
		equal(t, "stored", mustSplice(t, f, stored, "x"+line+line), []byte("x"+stored))
	}
}
