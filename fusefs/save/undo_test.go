//go:build linux

package save_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

func TestUndo(t *testing.T) {
	each(t, origins, map[string]func(*project){
		"a removed file comes back with its folder and metadata": func(p *project) {
			path, then := filepath.Join(p.dir, "src/f.c"), time.Unix(1e9, 0)
			p.do(os.Chmod(path, 0o751), os.Chtimes(path, then, then), unix.Setxattr(path, "user.note", []byte("n"), 0))
			p.do(p.Remove("src/f.c"), p.Remove("src/j.txt"), p.Remove("src/u.md"), p.Remove("src"), p.later(), p.undo("src/f.c"))
			p.want("src/f.c", gbkFile)
			info, err := os.Stat(path)
			p.do(err)
			if n, _ := unix.Getxattr(path, "user.note", nil); info.Mode() != 0o751 || !info.ModTime().Equal(then) || n != 1 {
				p.t.Errorf("it has the mode %v, the time %v and an xattr of %d bytes", info.Mode(), info.ModTime(), n)
			}
		},
		"a file that a move has replaced": func(p *project) {
			p.do(p.Rename("src/j.txt", "src/f.c"), p.later())
			kept, err := p.tree.Source.Undo("src/f.c")
			p.do(err)
			p.want("src/f.c", gbkFile)
			if data, _ := os.ReadFile(kept); string(data) != sjisFile.stored {
				p.t.Errorf("of the moved file, %q is kept", data)
			}
		},
		"step by step, across renames": func(p *project) {
			p.do(p.Overwrite("src/f.c", edited.view), p.Rename("src/f.c", "src/g.c"), p.Append("src/g.c", gbkLine.view))
			p.tree.Restart(-5 * day)
			p.do(p.Rename("src", "lib"), p.Remove("lib/g.c"))
			for _, want := range []sides{edited.plus(gbkLine), edited, gbkFile} {
				p.do(p.undo("lib/g.c"))
				p.want("lib/g.c", want)
			}
			if err := p.undo("lib/g.c"); !errors.Is(err, records.ErrNoHistory) {
				p.t.Errorf("one more undo gave %v", err)
			}
		},
		"a file that was removed, and then its folder moved": func(p *project) {
			p.do(p.Remove("src/f.c"), p.Rename("src", "lib"), p.undo("lib/f.c"))
			p.want("lib/f.c", gbkFile)
		},
		"not another file that had one of its names": func(p *project) {
			p.do(p.Remove("src/f.c"), p.Rename("src/j.txt", "src/f.c"), p.Rename("src/f.c", "src/g.c"))
			if err := p.undo("src/g.c"); err == nil {
				p.t.Error("something was undone")
			}
			p.want("src/g.c", sjisFile)
		},
		"a short file reads as it did, with its neighbours gone": func(p *project) {
			given := amongGBK(files{"short.c": inGBK("// 状态\n")})
			for name, file := range given {
				p.put(name, file.stored)
			}
			p.do(p.later(), p.Remove("short.c"), p.Remove("n1.c"), p.Remove("n2.c"), p.Remove("n3.c"), p.Remove("n4.c"), p.Remove("src/f.c"))
			p.do(p.later(), p.undo("short.c"))
			p.want("short.c", given["short.c"])
		},
		"a removal with a later file at its path": func(p *project) {
			p.do(p.Remove("src/f.c"), p.later(), p.Overwrite("src/f.c", gbkLine.view), p.undo("src/f.c"))
			p.want("src/f.c", gbkFile)
		},
		"a removal that became a save is one step": func(p *project) {
			p.do(p.Append("src/f.c", gbkLine.view), p.UnlinkAndCreate("src/f.c", edited.view), p.undo("src/f.c"), p.undo("src/f.c"))
			if err := p.undo("src/f.c"); !errors.Is(err, records.ErrNoHistory) {
				p.t.Errorf("one more undo gave %v", err)
			}
			p.want("src/f.c", gbkFile)
		},
		"a damaged entry gives no bytes to a later file": func(p *project) {
			p.do(p.Remove("src/j.txt"))
			names, _ := filepath.Glob(filepath.Join(p.state, "undo", "*", "*"))
			entry, err := os.ReadFile(names[0])
			p.do(err)
			entry[len(entry)-4] ^= 1
			p.do(os.WriteFile(names[0], entry, 0o600))
			if err := p.undo("src/j.txt"); !errors.Is(err, records.ErrDamaged) {
				p.t.Errorf("undo gave %v", err)
			}
			p.wantRefused(p.Overwrite("src/j.txt", "✅"), "unmappable")
			p.wantAbsent("src/j.txt")
			p.do(p.Overwrite("src/j.txt", sjisFile.view))
			p.want("src/j.txt", sjisFile)
		},
	})
}
