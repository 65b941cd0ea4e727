package detect

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
)

func TestClassify(t *testing.T) {
	in := func(enc *codec.Encoding, text string) string { return string(encode(t, enc, text)) }
	noise := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range []struct {
		data string
		own  *codec.Encoding
		want Class
	}{
		{chinese + "\xff\n", codec.GBK, DamagedUTF8},
		{"// 新增\xe5\xa2", codec.GBK, DamagedUTF8},
		{"// 新\xe5\xa2", codec.GBK, DamagedUTF8},
		{"// 新\xe5", codec.GBK, DamagedUTF8},
		{"// café, déjà vu \xc3", codec.Windows1252, DamagedUTF8},
		{"\ufeffx\xff", codec.GBK, DamagedUTF8},
		{"int a; \xff\n", codec.GBK, DamagedUTF8},
		{"int a; \xff\n", nil, DamagedUTF8},
		{"caf\xe9\n", codec.GBK, DamagedUTF8},
		{"caf\xe9\n", codec.UTF8, DamagedUTF8},
		{chinese + in(codec.GBK, chinese), codec.GBK, DamagedUTF8},
		{"错误: " + in(codec.GBK, "读取传感器的温度失败\n"), codec.GBK, DamagedUTF8},
		{"déjà vu\n" + in(codec.Windows1252, "un café\n"), codec.Windows1252, DamagedUTF8},

		{in(codec.GBK, chinese), codec.GBK, OwnEncoding},
		{in(codec.GBK, "新增\r\n"), codec.GBK, OwnEncoding},
		{in(codec.GBK, "温"), codec.GBK, OwnEncoding},
		{in(codec.ShiftJIS, japanese), codec.ShiftJIS, OwnEncoding},
		{"caf\xe9\n", codec.Windows1252, OwnEncoding},
		{in(codec.Windows1251, russian), codec.Windows1251, OwnEncoding},
		{in(codec.UTF16LE, "é\n"), codec.UTF16LE, OwnEncoding},
		{"\xff\xfe" + in(codec.UTF16LE, chinese), codec.UTF16LE, OwnEncoding},

		{in(codec.GBK, chinese), nil, OtherEncoding},
		{in(codec.GBK, chinese), codec.UTF8, OtherEncoding},
		{in(codec.GBK, chinese), codec.Windows1252, OtherEncoding},
		{in(codec.GBK, chinese), codec.UTF16LE, OtherEncoding},
		{in(codec.ShiftJIS, japanese), codec.GBK, OtherEncoding},
		{in(codec.Windows1252, "un café à côté\n"), codec.GBK, OtherEncoding},
		{in(codec.UTF16LE, chinese), codec.GBK, OtherEncoding},
		{in(codec.UTF16BE, chinese), codec.UTF16LE, OtherEncoding},

		{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", codec.GBK, NotText},
		{string(noise), codec.Windows1252, NotText},
		{string(noise), codec.UTF16LE, NotText},
		{string(bytes.ReplaceAll(noise, []byte{0}, nil)), nil, NotText},
	} {
		if got := Classify([]byte(c.data), c.own); got != c.want {
			t.Errorf("%.50q in a %v file is %v, want %v", c.data, c.own, got, c.want)
		}
	}
}
