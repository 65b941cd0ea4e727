package fusefs_test

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// changesBehind are ways to give a file in the source new bytes.
var changesBehind = map[string]func(tree *mounttest.Tree, name, stored string){
	"in place": (*mounttest.Tree).Put,
	"by rename": func(tree *mounttest.Tree, name, stored string) {
		tree.Put(".new", stored)
		mounttest.Must(tree.T, os.Rename(tree.Behind(".new"), tree.Behind(name)))
	},
	"made again": func(tree *mounttest.Tree, name, stored string) {
		mounttest.Must(tree.T, os.Remove(tree.Behind(name)))
		tree.Put(name, stored)
	},
	"with old times": func(tree *mounttest.Tree, name, stored string) {
		old, err := os.Stat(tree.Behind(name))
		mounttest.Must(tree.T, err)
		tree.Put(name, stored)
		mounttest.Must(tree.T, os.Chtimes(tree.Behind(name), time.Time{}, old.ModTime()))
	},
}

var watchedKinds = []string{"writable", "writable repository", "read-only", "read-only repository"}

// onEachKindOfMount covers the ways in which a mount learns of changes, and lets the kernel cache.
func onEachKindOfMount(t *testing.T, test func(t *testing.T, tree *mounttest.Tree, writable bool)) {
	onMounts(t, append([]string{"writable unwatched", "read-only unwatched"}, watchedKinds...), test)
}

func onMounts(t *testing.T, kinds []string, test func(t *testing.T, tree *mounttest.Tree, writable bool)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			tree, writable := mounttest.New(t, nil), strings.HasPrefix(kind, "writable")
			if !writable {
				tree.Flags = []string{"--read-only"}
			}
			if strings.HasSuffix(kind, "repository") {
				tree.Run(tree.Source, "git init -q")
			}
			if strings.HasSuffix(kind, "unwatched") {
				tree.Unwatched()
			} else {
				tree.Mount()
			}
			test(t, tree, writable)
		})
	}
}

// age lets a change grow older than the tick of any clock, so that the mount trusts its caches.
func age() { time.Sleep(60 * time.Millisecond) }

// metChange reports whether a reader got what it may if the mount learns of a change in the middle of its reading.
func metChange(how, got string, err error, old, now string) bool {
	if how == "by rename" || how == "made again" {
		return errors.Is(err, syscall.ESTALE)
	}
	return err == nil && len(now) > len(old) && got == old+now[len(old):]
}

// wantNewContent reads a file that has just changed behind the mount.
func wantNewContent(tree *mounttest.Tree, name string, old, now sides, atOnce bool) {
	tree.T.Helper()
	tree.Eventually("the change showed", func() bool {
		data, err := os.ReadFile(tree.In(name))
		isOld := string(data) == old.view || errors.Is(err, fs.ErrNotExist)
		if string(data) != now.view && (atOnce || !isOld && !metChange(name, string(data), err, old.view, now.view)) {
			tree.T.Fatalf("it reads %.200q (%d bytes), %v; want %.200q (%d bytes)", data, len(data), err, now.view, len(now.view))
		}
		return string(data) == now.view
	})
}

func TestContentChangedBehind(t *testing.T) {
	large := inGBK(strings.Repeat(mounttest.Chinese, 2000))
	versions := []sides{gbkFile, gbkFile.with("80", "90"), large, asIs("plain\n"), asIs("PLAIN\n"), sjisFile, {}, inForm("utf-16le,bom", "é\n")}
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		// Each way has a file, so that one wait serves them all.
		tree := mount.Folder(t, nil)
		for how := range changesBehind {
			tree.Put(how, versions[0].stored)
		}
		for i, now := range versions[1:] {
			age()
			for how, change := range changesBehind {
				tree.View(how)
				change(tree, how, now.stored)
				if writable {
					t.Run(how, func(t *testing.T) { wantNewContent(tree.For(t), how, versions[i], now, true) })
				}
			}
			for how := range changesBehind {
				t.Run(how, func(t *testing.T) { wantNewContent(tree.For(t), how, versions[i], now, false) })
			}
		}
	})
}

func TestRuleAppearsBehind(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree := mount.Folder(t, files{"f.c": "// caf\xe9\n"})
		age()
		tree.Want("f.c", "// café\n", "// caf\xe9\n")
		tree.Put(".editorconfig", "[*.c]\ncharset = windows-1251\n")
		tree.Eventually("the rule applied", func() bool { return tree.View("f.c") == "// cafй\n" })
	})
}

func TestChangeThroughANewLinkBehind(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree, now := mount.Folder(t, justGBK), gbkFile.plus(gbkLine)
		age()
		tree.View("f.c")
		mounttest.Must(t, os.Link(tree.Behind("f.c"), tree.Behind("g.c")))
		tree.Put("g.c", now.stored)
		tree.Eventually("the size showed", func() bool {
			info, err := os.Stat(tree.In("f.c"))
			return err == nil && info.Size() == int64(len(now.view))
		})
	})
}

func TestChangeBehindShowsAfterARefusal(t *testing.T) {
	t.Parallel()
	tree := mounttest.Mounted(t, justGBK)
	_, err := os.Stat(tree.In("f.c"))
	mounttest.Must(t, err)
	if err := os.Truncate(tree.In("f.c"), 1<<40); !errors.Is(err, syscall.EFBIG) {
		t.Fatalf("the truncation gave %v", err)
	}
	mounttest.Must(t, os.Chmod(tree.Behind("f.c"), 0o751))
	tree.Eventually("the mode showed", func() bool {
		info, err := os.Stat(tree.In("f.c"))
		return err == nil && info.Mode() == 0o751
	})
}

// Only the first store to a mapped page sets the time, so it is the close that tells of the others.
func TestMappedChangeBehind(t *testing.T) {
	old, now := inGBK(mounttest.Chinese+"// 1234\n"), inGBK(mounttest.Chinese+"// 完了\n")
	onMounts(t, watchedKinds, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree := mount.Folder(t, mounttest.Files{"f.c": old.stored})
		file, err := os.OpenFile(tree.Behind("f.c"), os.O_RDWR, 0)
		mounttest.Must(t, err)
		mapped, err := syscall.Mmap(int(file.Fd()), 0, len(old.stored), syscall.PROT_WRITE, syscall.MAP_SHARED)
		mounttest.Must(t, err)
		copy(mapped, old.stored)
		age()
		tree.Want("f.c", old.view, old.stored)
		copy(mapped, now.stored)
		mounttest.Must(t, errors.Join(syscall.Munmap(mapped), file.Close()))
		tree.Eventually("the change showed", func() bool {
			data, _ := os.ReadFile(tree.In("f.c"))
			return string(data) == now.view
		})
		tree.Want("f.c", now.view, now.stored)
	})
}

// With no inotify, it is the read itself that finds the change, while the kernel holds the old size and the old end.
func TestReadFindsAChange(t *testing.T) {
	lines := func(limit string, times int) sides {
		return inGBK(strings.Repeat(strings.ReplaceAll(mounttest.Chinese, "80", limit), times))
	}
	old := lines("80", 5000)
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		for name, now := range map[string]sides{"longer": lines("90", 7000), "as long": lines("90", 5000), "shorter": lines("90", 700), "short": lines("90", 1), "empty": {}} {
			tree := mount.Folder(t, files{"f.c": old.stored})
			age()
			f, err := os.Open(tree.In("f.c"))
			mounttest.Must(t, err)
			buf := make([]byte, 2*len(old.view))
			for range 2 { // the second is answered from the kernel's caches
				_, err = f.ReadAt(buf[:10], int64(len(old.view)-10))
				mounttest.Must(t, err)
			}
			tree.Put("f.c", now.stored)
			n, err := f.ReadAt(buf, 0)
			mounttest.Must(t, f.Close())
			if got := string(buf[:n]); got != now.view || !errors.Is(err, io.EOF) {
				t.Errorf("%s: read %d bytes that end in %q, %v; want %d", name, n, got[max(0, n-80):], err, len(now.view))
			}
		}
	})
}

func TestOneReadGetsAllOfAGrownFile(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree, now := mount.Folder(t, justGBK), inGBK(strings.Repeat(mounttest.Chinese, 100))
		age()
		f, err := os.Open(tree.In("f.c"))
		mounttest.Must(t, err)
		defer f.Close()
		_, err = io.ReadAll(f)
		mounttest.Must(t, err)
		tree.Put("f.c", now.stored)
		time.Sleep(time.Second)
		buf := make([]byte, 2*len(now.view))
		if n, err := syscall.Pread(int(f.Fd()), buf, 0); err != nil || string(buf[:n]) != now.view {
			t.Errorf("read %d bytes, %v; want %d", n, err, len(now.view))
		}
	})
}

func TestTreeChangedBehind(t *testing.T) {
	const describe = `find . -printf '%p %y %m %n %T@ %l\n' | sort; find . -type f -name '*.bin' -exec wc -c {} + | sort`
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree := mount.Folder(t, files{"d/e/f.c": gbkFile.stored, "d/a.bin": "\x00", "g.c": gbkFile.stored, "h/x": ""})
		for _, change := range []string{
			"touch d/e/new absent; chmod 600 g.c; echo more >> d/a.bin; ln -s g.c link; ln g.c twin; touch -d 2001-01-01 h",
			"mv d moved; mkdir d; touch d/other; ln -sfn h link; rm twin",
			"rm -r h g.c; touch h; mkdir g.c; echo more >> moved/a.bin; rm moved/e/f.c",
			"rm -r d; mkdir -p d/e; echo a > d/e/a.bin",
		} {
			age()
			tree.Sh(describe + "; ls absent; ls d/other; true")
			want := tree.Run(tree.Source, change+"; "+describe)
			tree.Eventually("the mount showed: "+change, func() bool {
				got, _ := tree.Try(tree.Dir, describe)
				return got == want
			})
		}
	})
}

func TestNewFileShowsAtTheNextOpen(t *testing.T) {
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, writable bool) {
		tree := mount.Folder(t, nil)
		for _, name := range []string{"f.c", "d/f.c", "新.c"} {
			_, err := os.Open(tree.In(name))
			wantErrno(t, "open", err, fs.ErrNotExist)
			tree.Put(name, gbkFile.stored)
			wantNewContent(tree, name, sides{}, gbkFile, writable)
		}
		mounttest.Must(t, os.Remove(tree.Behind("f.c")))
		tree.Eventually("the file was gone", func() bool {
			_, err := os.ReadFile(tree.In("f.c"))
			if writable {
				wantErrno(t, "open", err, fs.ErrNotExist)
			}
			return err != nil
		})
	})
}

func TestTailFollowsAGrowingFile(t *testing.T) {
	start := inGBK(strings.Repeat(mounttest.Chinese, 10_000))
	onEachKindOfMount(t, func(t *testing.T, mount *mounttest.Tree, _ bool) {
		tree := mount.Folder(t, files{"a.log": start.stored})
		tail := exec.Command("timeout", "30", "tail", "-n", "1", "-f", "-s", "0.02", tree.In("a.log"))
		pipe, err := tail.StdoutPipe()
		mounttest.Must(t, err)
		mounttest.Must(t, tail.Start())
		defer func() { _, _ = tail.Process.Signal(os.Interrupt), tail.Wait() }()
		log, err := os.OpenFile(tree.Behind("a.log"), appendTo, 0)
		mounttest.Must(t, err)
		defer log.Close()
		lines := bufio.NewReader(pipe)
		wantLine := func(want string) {
			t.Helper()
			if got, err := lines.ReadString('\n'); got != want {
				t.Fatalf("tail printed %q, %v; want %q", got, err, want)
			}
		}
		wantLine("int close_all(void);\n")
		for range 3 {
			opened{log, t}.put(gbkLine.stored)
			wantLine(gbkLine.view)
		}
	})
}

// Saves take other paths where the source has no O_TMPFILE and no inotify.
func TestSavesOnAnUnwatchedSource(t *testing.T) {
	t.Parallel()
	tree := mounttest.New(t, amongGBK(justGBK))
	tree.Unwatched()
	runChecked(tree, tree.Dir, `sed -i s/80/81/ f.c; sed -i.bak s/81/82/ f.c; sed s/82/90/ f.c > ../new; cat ../new > f.c; echo '// 新增' >> f.c
		refused 'echo ✅ > f.c'; refused 'sed -i.bak s/90/✅/ f.c'; cp f.c copy; echo '// 新增' > new.c; rm f.c.bak`)
	saved := gbkFile.with("80", "90").plus(gbkLine)
	(&scenario{want: wants{"f.c": saved, "copy": saved, "new.c": gbkLine}}).check(tree)
	tree.Eventually("the source held nothing else", func() bool {
		return tree.Run(tree.Source, "ls -A | xargs") == "copy f.c n1.c n2.c n3.c n4.c new.c\n"
	})
}

func TestLargeFile(t *testing.T) {
	const times = 20_000 // past the size that is read whole
	large := gbkFile.plus(inGBK(strings.Repeat(strings.ReplaceAll(mounttest.Chinese, "80", "1"), times)))
	source := files{"f.c": large.stored}
	play(t, map[string]scenario{
		"append":  {files: source, script: "echo '// 新增' >> f.c; refused 'echo ✅ >> f.c'", want: wants{"f.c": large.plus(gbkLine)}, refusal: "unmappable"},
		"rewrite": {files: source, script: "sed -i s/80/90/ f.c", want: wants{"f.c": large.with("80", "90")}},
		"grows behind the mount, cut anywhere": {
			files: source, want: wants{"f.c": large.plus(gbkLine)},
			script: `for piece in '// \320' '\302\324\366\r' '\n'; do tail -c 1 f.c; printf "$piece" >> "$SRC/f.c"; done`,
		},
		"changes and grows behind the mount": {
			files: source, script: `tail -c 1 f.c; printf 'ab\r\n\r\n' | dd of="$SRC/f.c" conv=notrunc status=none; printf 'a\r\n' >> "$SRC/f.c"`,
			want: wants{"f.c": {"ab\n\n\n" + large.view[len(euroLine.view):] + "a\n", "ab\r\n\r\n" + large.stored[6:] + "a\r\n"}},
		},
	})
}

func TestTail(t *testing.T) {
	const follow = `timeout 30 tail -n 0 -s 0.02 -F a.log > ../out & trap "kill $!" EXIT
		soon 'printf "start\r\n" >> "$SRC/a.log"; grep -q start ../out'
		seen() { soon "grep -qx '$1' ../out"; }
		`
	source := amongGBK(files{"a.log": gbkFile.stored})
	play(t, map[string]scenario{
		"written through the mount": {files: source, script: follow + "echo 新增 >> a.log; seen 新增; { echo 再加; seen 再加; } >> a.log"},
		"rotated":                   {files: source, script: follow + `mv "$SRC/a.log" "$SRC/a.1"; cp "$SRC/n1.c" "$SRC/a.log"; seen '// n1.c'; seen '.*读取.*'`},
		"ASCII that turns to gbk":   {files: amongGBK(files{"a.log": "a\r\n"}), script: follow + `cat "$SRC/n1.c" >> "$SRC/a.log"; seen '// n1.c'; seen '// 读取.*'`},
	})
}
