package torture

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// kind is a sort of file, with the model's own idea of how its text is stored:
// one character at a time, by x/text and by hand, and with none of the codec.
type kind struct {
	name     string
	encoding encoding.Encoding
	bom, eol string
	// mixed files have some lines that end in a bare LF.
	mixed bool
	// prose makes the encoding clear, and has the letters from which new text is made.
	prose string
	// relics are characters whose stored bytes no encoder would choose: duplicate
	// codes and damaged bytes. A file has each at most once, and never gains one.
	relics map[rune]string
	// refuses is whether the encoding lacks [unmappable].
	refuses bool
	// startsASCII files have no prose until it is written through the mount.
	startsASCII bool
	plain       bool
	lines       int
	rule        string

	codes map[rune]string
}

const (
	unmappable = "✅"
	escapes    = 0x10FE00

	chinese     = "读取配置文件，检查每一个参数是否超出允许的范围，关闭连接并且释放所有资源"
	traditional = "讀取設定檔，檢查每一個參數是否超出允許的範圍，成功之後關閉連線並且釋放所有資源"
	nihongo     = "通信の状態を確認して、問題があれば利用者に知らせます。一覧表のソートを実行する"
	french      = "Vérifie que chaque paramètre reçu est déjà dans l’intervalle prévu, où qu’il soit"
)

func kinds() []*kind {
	gbk, gbkRelics := simplifiedchinese.GBK, map[rune]string{'€': "\xa2\xe3", escapes + 0xff: "\xff"}
	return []*kind{
		{name: "gbk", encoding: gbk, eol: "\r\n", prose: chinese, relics: gbkRelics, refuses: true, lines: 12},
		{name: "gbk-mixed", encoding: gbk, eol: "\r\n", mixed: true, prose: chinese, relics: gbkRelics, refuses: true, lines: 16},
		{name: "gbk-large", encoding: gbk, eol: "\r\n", prose: chinese, relics: gbkRelics, refuses: true, lines: 3100},
		{
			name: "shift_jis", encoding: japanese.ShiftJIS, eol: "\n", prose: nihongo, refuses: true, lines: 80,
			relics: map[rune]string{'≒': "\x87\x90", '髙': "\xee\xe0"},
		},
		{
			name: "big5", encoding: traditionalchinese.Big5, eol: "\r", prose: traditional, refuses: true, lines: 12,
			relics: map[rune]string{'十': "\xa2\xcc"},
		},
		{name: "windows-1252", encoding: charmap.Windows1252, eol: "\r\n", prose: french, refuses: true, lines: 12},
		{name: "utf-16", encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), bom: "\xff\xfe", eol: "\r\n", prose: chinese + "𠮷", lines: 40},
		{name: "utf-8-bom", encoding: unicode.UTF8, bom: "\xef\xbb\xbf", eol: "\r\n", prose: nihongo + "𠮷", lines: 12},
		{
			name: "guarded-ascii", encoding: gbk, eol: "\n", prose: chinese, refuses: true, startsASCII: true, lines: 12,
			rule: "*.c=gbk",
		},
		{name: "plain", encoding: unicode.UTF8, eol: "\n", prose: chinese, plain: true, lines: 50},
	}
}

// encode returns the stored bytes of text. Every line gets the usual ending.
func (k *kind) encode(text string) string {
	if k.codes == nil {
		k.codes = map[rune]string{}
	}
	stored := append(make([]byte, 0, len(text)*2), k.bom...)
	for _, char := range strings.ReplaceAll(text, "\n", k.eol) {
		if char < utf8.RuneSelf && k.bom == "" {
			stored = append(stored, byte(char))
			continue
		}
		code, known := k.codes[char]
		if !known {
			code = k.codeOf(char)
			k.codes[char] = code
		}
		stored = append(stored, code...)
	}
	return string(stored)
}

func (k *kind) codeOf(char rune) string {
	if code, ok := k.relics[char]; ok {
		return code
	}
	code, err := k.encoding.NewEncoder().String(string(char))
	if err != nil {
		panic(fmt.Sprintf("%s has no %q", k.name, char))
	}
	return code
}

// check compares stored bytes with a text. In a file with mixed endings a new
// line may take either, and a line that was there before keeps its own.
func (k *kind) check(stored, text, before string) error {
	want := k.encode(text)
	if !k.mixed {
		return difference(stored, want)
	}
	had, has := endings(before), endings(stored)
	for line, ending := range has {
		if old := had[line]; len(line) > 8 && len(old) == 1 && len(ending) == 1 && old[0] != ending[0] {
			return fmt.Errorf("the line %q had the ending %q and has %q", line, old[0], ending[0])
		}
	}
	return difference(strings.ReplaceAll(stored, "\r\n", "\n"), strings.ReplaceAll(want, "\r\n", "\n"))
}

// endings lists the endings of each line's occurrences.
func endings(stored string) map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(stored) {
		if body := strings.TrimRight(line, "\r\n"); body != line {
			all[body] = append(all[body], line[len(body):])
		}
	}
	return all
}

func difference(got, want string) error {
	if got == want {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	from := max(0, at-12)
	return fmt.Errorf("%d bytes, want %d; from %d on it has\n%.60q, want\n%.60q", len(got), len(want), from, got[from:], want[from:])
}
