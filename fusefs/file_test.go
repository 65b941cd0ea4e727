package fusefs

import (
	"testing"
	"unsafe"
)

func TestFileStaysInItsSizeClass(t *testing.T) {
	if size := unsafe.Sizeof(file{}); size > 512 {
		t.Errorf("a file takes %d bytes", size)
	}
}
