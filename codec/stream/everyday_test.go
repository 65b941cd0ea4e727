package stream

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
)

func TestASettledStreamStillNoticesOtherLines(t *testing.T) {
	const usual = "if (n > 0) // 如果文件不存在，则返回错误\nreturn;\n"
	var stored, want []byte
	add := func(enc *codec.Encoding, text string) {
		p, err := enc.Encode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		stored, want = append(stored, p...), append(want, text...)
	}
	for _, other := range []struct {
		enc  *codec.Encoding
		text string
	}{
		{codec.UTF8, "un café\n"},
		{codec.UTF8, "无法打开文件\n"},
		{codec.EUCKR, "설정 파일을 읽을 수 없습니다\n"},
		{codec.ShiftJIS, "設定ファイルを読み込めません\n"},
		{codec.Big5, "無法開啟這個設定檔案\n"},
	} {
		add(codec.GBK, strings.Repeat(usual, 200))
		add(other.enc, other.text)
	}
	for _, size := range []int{1, 100, len(stored)} {
		var got bytes.Buffer
		w := NewWriter(&got, Options{})
		for piece := range slices.Chunk(stored, size) {
			if _, err := w.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("in writes of %d: %v, %q", size, err, strings.ReplaceAll(got.String(), usual, ""))
		}
	}
}
