package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// listSlowly returns a folder's names, sorted. It pauses now and then, so that changes fall between its calls.
func listSlowly(r *rand.Rand, path string) (names []string, err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for buf, n := make([]byte, 512<<r.IntN(5)), 1; n > 0; {
		if r.IntN(16) == 0 {
			time.Sleep(time.Duration(r.IntN(3000)) * time.Microsecond)
		}
		if n, err = unix.ReadDirent(int(dir.Fd()), buf); err != nil {
			return nil, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
	slices.Sort(names)
	return names, nil
}

// listsEachOnce ignores the names that come and go, which end in a tilde.
func listsEachOnce(r *rand.Rand, path string, kept []string) error {
	names, err := listSlowly(r, path)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "~") })
	if err == nil && !slices.Equal(names, kept) {
		err = fmt.Errorf("%d names for the %d files that stay", len(names), len(kept))
	}
	return err
}

func TestListingsRaceChanges(t *testing.T) {
	for _, kind := range append(seeingOpens, readOnly) {
		t.Run(kind.name, func(t *testing.T) {
			tree, r := kind.tree(t), random(0)
			var kept []string
			for i := range 150 {
				kept = append(kept, fmt.Sprintf("%03d", i))
				tree.Put("d/"+kept[i], "")
			}
			tree.Mount()
			c := newCrowd(tree)
			for stream := range 3 {
				r := random(1 + stream)
				c.repeat("list", func(int) error { return listsEachOnce(r, tree.In("d"), kept) })
			}
			defer c.stop()
			for range *changes {
				dir, behind := tree.In("d"), kind.flags != nil || r.IntN(2) == 0
				if behind {
					dir = tree.Behind("d")
				}
				for range 1 + r.IntN(3) {
					if name := filepath.Join(dir, pick(r, kept[:20])+"~"); os.Remove(name) != nil {
						must(t, os.WriteFile(name, nil, 0o644))
					}
				}
				time.Sleep(time.Duration(r.IntN(4)*r.IntN(8)) * time.Millisecond)
				want, err := fs.Glob(os.DirFS(tree.Behind("d")), "*")
				must(t, err)
				tree.Eventually("the listing was right", func() bool {
					got, err := listSlowly(r, tree.In("d"))
					if must(t, err); kind.name != readOnly.name {
						must(t, difference(strings.Join(got, " "), strings.Join(want, " ")))
					}
					return slices.Equal(got, want)
				})
			}
		})
	}
}

// Names are decoded by their folder's path, which must not change meanwhile.
func TestLegacyNamesRaceMoves(t *testing.T) {
	stored := func(name string) string { return mounttest.Encode("gbk", name) }
	tree := mounttest.Mounted(t, mounttest.Files{stored("a/d/读取配置文件"): ""}, "--encoding", "gbk")
	dir, err := os.OpenRoot(tree.In("a/d"))
	must(t, err)
	defer dir.Close()
	c := newCrowd(tree)
	c.repeat("list", func(int) error {
		names, err := fs.Glob(dir.FS(), "*")
		if !slices.Contains(names, "读取配置文件") || !utf8.ValidString(strings.Join(names, " ")) {
			return fmt.Errorf("it lists %q", names)
		}
		return err
	})
	c.repeat("create", func(int) error { return errors.Join(dir.WriteFile("检查", nil, 0o644), dir.Remove("检查")) })
	for range 10 * *changes {
		c.count("move", errors.Join(unix.Rename(tree.In("a"), tree.In("b")), unix.Rename(tree.In("b"), tree.In("a"))))
		tree.Put(stored("a/d/关闭连接"), "")
		c.count("remove behind", os.Remove(tree.Behind(stored("a/d/关闭连接"))))
	}
	c.stop()
}
