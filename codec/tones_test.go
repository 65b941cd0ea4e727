package codec

import (
	"strings"
	"testing"
)

func TestToneMarks(t *testing.T) {
	f := Form{Encoding: Windows1258, EOL: CRLF}
	const stored = "ca\xCC phe\xF2 1\r\nc\xE0 2\r\n"
	equal(t, "view", f.Decode([]byte(stored)), []byte("cà phẹ 1\ncà 2\n"))
	for text, want := range map[string]string{
		"cà phẹ 3\ncà 4\n":                   "ca\xCC phe\xF2 3\r\nc\xE0 4\r\n",
		"cà phẹ 1\ncà 2\nViệt\n":             stored + "Vi\xEA\xF2t\r\n",
		"cà phẹ 1\ncà 2\nViê\u0323t\n":       stored + "Vi\xEA\xF2t\r\n",
		"ca\u0300 phe\u0323 1\nca\u0300 2\n": stored,
	} {
		got, err := f.Edit([]byte(stored)).Splice([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		equal(t, text, got, []byte(want))
	}
	_, err := f.Encode([]byte("e\u0323e\u0323中"))
	if refusal := asError(t, err); refusal.Char != '中' || refusal.Column != 5 {
		t.Errorf("the refusal is %v", refusal)
	}
}

func TestToneMarksAcrossBlocksAndInMixedFiles(t *testing.T) {
	for _, f := range []Form{{Encoding: Windows1258}, {Encoding: Windows1258, Mixed: true}} {
		for pad := blockSize - 3; pad <= blockSize; pad++ {
			start := strings.Repeat("x", pad)
			equal(t, "view", f.Decode([]byte(start+"e\xF2 x\n")), []byte(start+"ẹ x\n"))
		}
	}
	// In UTF-8, the byte after this vowel starts 이.
	mixed := Form{Encoding: Windows1258, Mixed: true}
	equal(t, "view", mixed.Decode([]byte("a이다\na\xEC\n")), []byte("a이다\ná\n"))
}
