//go:build linux

package mounttest

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// Sample sources whose encodings are clear by themselves.
const (
	Chinese  = "// 读取配置文件，检查每一个参数是否超出允许的范围\nint limit = 80;\n// 关闭连接并且释放所有资源\nint close_all(void);\n"
	Japanese = "// 通信の状態を確認して、問題があれば利用者に知らせます\nint limit = 80;\n// 一覧表のソートを実行する\nint sort_all(void);\n"
)

// Files maps stored names to stored bytes.
type Files map[string]string

// Encode returns text in a form such as "gbk,crlf".
func Encode(form, text string) string {
	f, err := codec.ParseForm(form)
	if err != nil {
		panic(err)
	}
	stored, err := f.Encode([]byte(text))
	if err != nil {
		panic(err)
	}
	return string(stored)
}

// Tree is a scratch source with its own state folder, and its mount.
type Tree struct {
	T testing.TB
	// Root holds Source, Dir and the state.
	Root, Source, Dir string
	// Flags are given to each mount.
	Flags []string
	// Env is the environment of the server and of scripts; it has SRC and MNT.
	Env []string

	server *server
}

// New fills a source, and does not mount it yet.
func New(t testing.TB, files Files, flags ...string) *Tree {
	t.Helper()
	root, err := os.MkdirTemp("", "utf8fs-test-") //nolint:usetesting // other users must be able to reach it
	Must(t, err)
	tree := &Tree{T: t, Root: root, Source: onDrive(filepath.Join(root, "src")), Dir: filepath.Join(root, "mnt"), Flags: flags}
	t.Cleanup(tree.cleanUp)
	Must(t, os.Chmod(root, 0o755))
	Must(t, os.Mkdir(tree.Source, 0o755))
	tree.Env = append(os.Environ(),
		"SRC="+tree.Source, "MNT="+tree.Dir, "HOME="+root, "LC_ALL=C.UTF-8", "GORACE=atexit_sleep_ms=0",
		"PATH="+filepath.Dir(Binary())+":"+os.Getenv("PATH"),
		"XDG_STATE_HOME="+root+"/state", "XDG_CACHE_HOME="+root+"/cache", "XDG_CONFIG_HOME="+root+"/config",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	for name, data := range files {
		tree.Put(name, data)
	}
	return tree
}

// Mounted is [New] followed by [Tree.Mount].
func Mounted(t testing.TB, files Files, flags ...string) *Tree {
	t.Helper()
	tree := New(t, files, flags...)
	tree.Mount()
	return tree
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// In returns a name's path in the mount.
func (t *Tree) In(name string) string { return filepath.Join(t.Dir, name) }

// Behind returns a name's path in the source.
func (t *Tree) Behind(name string) string { return filepath.Join(t.Source, name) }

// StateDir returns the state folder's path.
func (t *Tree) StateDir() string { return filepath.Join(t.Root, "state", "utf8fs") }

// Put writes a file behind the mount.
func (t *Tree) Put(name, data string) {
	t.T.Helper()
	Must(t.T, os.MkdirAll(filepath.Dir(t.Behind(name)), 0o755))
	Must(t.T, os.WriteFile(t.Behind(name), []byte(data), 0o644))
}

// Write saves text through the mount.
func (t *Tree) Write(name, text string) error { return os.WriteFile(t.In(name), []byte(text), 0o644) }

// Stored returns a file's bytes in the source.
func (t *Tree) Stored(name string) string {
	t.T.Helper()
	data, err := os.ReadFile(t.Behind(name))
	Must(t.T, err)
	return string(data)
}

// View reads a file through the mount, and checks that stat agrees on its size.
func (t *Tree) View(name string) string {
	t.T.Helper()
	data, err := os.ReadFile(t.In(name))
	Must(t.T, err)
	info, err := os.Stat(t.In(name))
	Must(t.T, err)
	if info.Size() != int64(len(data)) {
		t.T.Errorf("%s: stat says %d bytes, and read gave %d", name, info.Size(), len(data))
	}
	return string(data)
}

// Want checks both sides of a file.
func (t *Tree) Want(name, view, stored string) {
	t.T.Helper()
	if got := t.Stored(name); got != stored {
		t.T.Errorf("%s is stored as\n%.400q, want\n%.400q", name, got, stored)
	}
	if got := t.View(name); got != view {
		t.T.Errorf("%s reads\n%.400q, want\n%.400q", name, got, view)
	}
}

// Try runs a bash script in dir, and returns its output with its errors.
func (t *Tree) Try(dir, script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, t.Env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a job of its own, as from a shell
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Run runs a bash script, which must succeed, in dir.
func (t *Tree) Run(dir, script string) string {
	t.T.Helper()
	out, err := t.Try(dir, script)
	if err != nil {
		t.T.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// Sh runs a bash script, which must succeed, in the mount.
func (t *Tree) Sh(script string) string {
	t.T.Helper()
	return t.Run(t.Dir, script)
}

// Log returns the log's entries of one kind.
func (t *Tree) Log(event records.Event) (entries []records.Entry) {
	t.T.Helper()
	text, _ := os.ReadFile(filepath.Join(t.StateDir(), "log.jsonl")) // absent until the first entry
	for line := range bytes.Lines(text) {
		var e records.Entry
		if json.Unmarshal(line, &e) == nil && e.Event == event {
			entries = append(entries, e)
		}
	}
	return entries
}

// Eventually waits for a condition. Its limit only ends a test that would hang.
func (t *Tree) Eventually(what string, holds func() bool) {
	t.T.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.T.Fatalf("it never happened that %s", what)
		}
	}
}

func (t *Tree) cleanUp() {
	if t.server != nil {
		t.Stop()
	}
	for _, e := range t.Log(records.Notice) {
		if e.Reason == records.Server && strings.Contains(e.Message, "panic") {
			t.T.Errorf("the server logged: %s", e.Message)
		}
	}
	if out, err := t.Try("/", `chmod -R u+rwx "$HOME" 2>/dev/null; rm -rf --one-file-system "$HOME"`); err != nil {
		t.T.Errorf("cannot remove %s: %s", t.Root, out)
	}
}
