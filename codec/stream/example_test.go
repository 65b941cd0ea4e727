package stream_test

import (
	"log"
	"os"

	"github.com/utf8fs/utf8fs/codec/stream"
)

func Example() {
	w := stream.NewWriter(os.Stdout, stream.Options{})
	for _, output := range []string{
		"w\x00s\x00l\x00:\x00 \x00\x66\x8b\x4a\x54\n\x00",                // UTF-16
		"a.c:3: warning: ‘\xb6\xc1\xc8\xa1\xce\xc2\xb6\xc8’ is unused\n", // UTF-8 around GBK
	} {
		if _, err := w.Write([]byte(output)); err != nil {
			log.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// wsl: 警告
	// a.c:3: warning: ‘读取温度’ is unused
}
