package detect_test

import (
	"fmt"

	"github.com/utf8fs/utf8fs/codec/detect"
)

func Example() {
	data := []byte("// \xb6\xc1\xc8\xa1\xce\xc2\xb6\xc8\r\nint t;\r\n")
	evidence := detect.Examine(data)
	verdict := detect.Decide(evidence, detect.Hints{})
	form := evidence.Form(verdict.Encoding)
	fmt.Printf("%s, by %s\n%s", form, verdict.Basis, form.Decode(data))
	// Output:
	// gbk,crlf, by statistics
	// // 读取温度
	// int t;
}
