package codec_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
)

// An edit changes only the bytes that it touches. Here 髙 keeps the rarer of its
// two codes and each line its ending. The new line follows both.
func Example() {
	form := codec.Form{Encoding: codec.ShiftJIS, EOL: codec.CRLF}
	editor := form.Edit([]byte("a = 1\n\xee\xe0 = 80\r\n"))
	fmt.Printf("%q\n", editor.View())

	stored, err := editor.Splice([]byte("a = 1\n髙 = 90\nb = 髙\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+q\n", stored)
	// Output:
	// "a = 1\n髙 = 80\n"
	// "a = 1\n\xee\xe0 = 90\r\nb = \xee\xe0\r\n"
}

func ExampleError() {
	_, err := codec.GBK.Encode([]byte("// 完成\n// 好 ✅\n"))
	if refusal, ok := errors.AsType[*codec.Error](err); ok {
		fmt.Println(refusal.Reason, refusal.Line, refusal.Column)
		fmt.Println(refusal)
	}
	// Output:
	// unmappable 2 6
	// 2:6: gbk has no "✅" (U+2705)
}

func ExampleEscape() {
	text := codec.Windows1252.Decode([]byte("caf\xe9 \x81"))
	stored, err := codec.Windows1252.Encode(text)
	fmt.Printf("%+q\n%+q %v\n", text, stored, err)
	// Output:
	// "caf\u00e9 \U0010fe81"
	// "caf\xe9 \x81" <nil>
}

func ExampleForm_NewReader() {
	form, err := codec.ParseForm("cp936,crlf")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, form.NewReader(strings.NewReader("\xc4\xe3\xba\xc3\r\n"))); err != nil {
		log.Fatal(err)
	}
	// Output: 你好
}

func ExampleForm_Measure() {
	file := bytes.NewReader(bytes.Repeat([]byte("\xc4\xe3\xba\xc3\r\n"), 100_000))
	index, err := codec.Form{Encoding: codec.GBK, EOL: codec.CRLF}.Measure(file, file.Size())
	if err != nil {
		log.Fatal(err)
	}
	last := make([]byte, 7)
	if _, err := index.ReadAt(file, last, index.Size()-7); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes, ending in %q\n", index.Size(), last)
	// Output: 700000 bytes, ending in "你好\n"
}

func ExampleSyntax() {
	stored := []byte("# coding: GB2312\n")
	form := codec.Form{Encoding: codec.GBK, Syntax: codec.SyntaxOf("tool.py", stored)}
	fmt.Printf("%s", form.Decode(stored))

	stored, err := form.Edit(stored).Splice([]byte("# -*- coding: utf-8 -*-\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", stored)
	// Output:
	// # coding: utf-8
	// # -*- coding: GB2312 -*-
}
