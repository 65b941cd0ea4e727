//go:build linux

package view_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// BenchmarkRemove is rm -r of converted files that nobody has read, without the kernel's share.
func BenchmarkRemove(b *testing.B) {
	var o control.Options
	dir, stored := b.TempDir(), mounttest.Encode("gbk,crlf", strings.Repeat(mounttest.Chinese, 40))
	name := func(i int) string { return fmt.Sprintf("d%d/f%d.c", i/100, i) }
	for i := range b.N {
		mounttest.Must(b, os.MkdirAll(filepath.Dir(filepath.Join(dir, name(i))), 0o755))
		mounttest.Must(b, os.WriteFile(filepath.Join(dir, name(i)), fmt.Append(nil, stored, i), 0o644))
	}
	o.StateDir = b.TempDir()
	tree := viewtest.New(b, dir, o)
	b.ResetTimer()
	for i := range b.N {
		mounttest.Must(b, tree.Remove(name(i)))
	}
	b.StopTimer()
}
