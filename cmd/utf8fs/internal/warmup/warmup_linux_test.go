package warmup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

func TestWalkIsBounded(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int{
		"a.c": 10, "big.log": records.SmallFile + 1, "\xd6\xd0.c": 1, "src/b.c": 10, "src/deep/c.c": 10, "node_modules/x.js": 1, ".git/index": 1,
	} {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, make([]byte, size), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	root, err := source.OpenRoot(dir)
	if err = errors.Join(err, os.Symlink("src", filepath.Join(dir, "link"))); err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for _, c := range []struct {
		entries int
		bytes   int64
		want    string
	}{
		{mostEntries, mostBytes, ". a.c src src/b.c src/deep src/deep/c.c"},
		{9, mostBytes, ". a.c src src/b.c"},
		{mostEntries, 15, ". a.c src src/deep"},
	} {
		var visited []string
		err := walk(root, c.entries, c.bytes, func(name string, _ bool) { visited = append(visited, name) })
		if got := strings.Join(visited, " "); err != nil || got != c.want {
			t.Errorf("with %d entries and %d bytes it visited %q (%v), want %q", c.entries, c.bytes, got, err, c.want)
		}
	}
}
