package names_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
)

func TestNamesInDOSCodePages(t *testing.T) {
	for enc, list := range map[*codec.Encoding][]string{
		codec.IBM737:  {"Έγγραφα", "Λογαριασμός.txt"},
		codec.IBM775:  {"Sąskaitos", "Žemėlapių sąrašas.txt"},
		codec.IBM857:  {"Çalışma dosyası.doc", "Değişiklikler"},
		codec.IBM861:  {"Þjóðskrá", "Leiðbeiningar.txt"},
		codec.IBM869:  {"Έγγραφα", "Λογαριασμός.txt"},
		codec.IBM1125: {"Звіт за рік.doc", "Інструкція"},
	} {
		if got := names.Detect(encode(t, enc, list...), detect.Hints{}); got != enc {
			t.Errorf("names in %v are taken for %v", enc, got)
		}
	}
}
