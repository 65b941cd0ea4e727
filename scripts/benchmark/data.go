//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"
)

const filesPerFolder = 25

// An input is a folder of generated data. It is made when a row first needs it, and kept.
type input struct {
	b     *bench
	label string // in the table
	name  string // under the data folder
	fill  func() error
}

func (in *input) path(elements ...string) string {
	return filepath.Join(append([]string{in.b.data, in.name}, elements...)...)
}

func (in *input) ready() error {
	if _, err := os.Stat(in.path("complete")); err == nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "bench: generating", in.path())
	if err := errors.Join(os.RemoveAll(in.path()), os.MkdirAll(in.path(), 0o700)); err != nil {
		return err
	}
	if err := in.fill(); err != nil {
		return err
	}
	// Writeback would disturb the first measurements.
	if err := in.b.do(in.path(), "sync", "-f", "."); err != nil {
		return err
	}
	return os.WriteFile(in.path("complete"), nil, 0o600)
}

// row returns a row that needs this input.
func (in *input) row(work string, measure func() ([]line, error)) row {
	return row{work + "; " + in.label, func() ([]line, error) {
		if err := in.ready(); err != nil {
			return nil, err
		}
		return measure()
	}}
}

// A tree is one project three times: stored, stored as a git repository, and as UTF-8.
type tree struct {
	input
	files int // if generated
}

func (t *tree) sources() string { return t.path("sources") }
func (t *tree) stored() string  { return t.path("sources", "stored") }
func (t *tree) repo() string    { return t.path("sources", "repo") }
func (t *tree) plain() string   { return t.path("plain") }

// generatedTree is C in GBK with CRLF, 1 to 7 KB a file.
func (b *bench) generatedTree(files int) *tree {
	t := &tree{input{b: b, label: fmt.Sprint(files, " files"), name: fmt.Sprint("tree-", files)}, files}
	t.fill = func() error {
		random := rand.New(rand.NewPCG(1, 1))
		for i := range files {
			folder := i / filesPerFolder
			name := fmt.Sprintf("part%d/module%d/file%d.c", folder/filesPerFolder, folder, i)
			err := writeSource(random, filepath.Join(t.stored(), name), filepath.Join(t.plain(), name), 1000+random.IntN(6000), "\r\n")
			if err != nil {
				return err
			}
		}
		return t.makeRepo()
	}
	return t
}

// realTree takes its UTF-8 copy from utf8fs, so its rows check only that the view is steady.
func (b *bench) realTree(dir string) *tree {
	name := fmt.Sprintf("real-%s-%08x", filepath.Base(dir), crc32.ChecksumIEEE([]byte(dir)))
	t := &tree{input: input{b: b, label: filepath.Base(dir), name: name}}
	t.fill = func() error {
		err := b.do("", shell(`mkdir -p "$2"; tar -cC "$1" --exclude=.git . | tar -xC "$2"; chmod -R u+w "$2"`, dir, t.stored())...)
		if err != nil {
			return err
		}
		view := b.utf8fs(t.stored(), "--read-only")
		if err := b.mount(view); err != nil {
			return err
		}
		return errors.Join(b.do("", "cp", "-r", view.dir, t.plain()), b.unmount(view), t.makeRepo())
	}
	return t
}

func (t *tree) makeRepo() error {
	return errors.Join(t.b.do("", "cp", "-r", t.stored(), t.repo()), t.b.commit(t.repo()))
}

// commit makes a folder a repository with one commit.
func (b *bench) commit(dir string) error {
	time.Sleep(pause) // git rereads files that are as new as its index
	// The threshold sends every file straight into one pack, as after a clone.
	return b.do(dir, shell(`git init -q; git -c core.bigFileThreshold=1 add -f .
		git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm Start`)...)
}

// A text is one file of C in GBK with LF, and its twin in UTF-8, each in a folder of its own.
type text struct{ input }

const textName = "text.c"

func (t *text) stored() string { return t.path("stored") }
func (t *text) plain() string  { return t.path("plain") }

func (b *bench) generatedText(label string, size int) *text {
	t := &text{input{b: b, label: label, name: fmt.Sprint("text-", size)}}
	t.fill = func() error {
		return writeSource(rand.New(rand.NewPCG(2, 2)), t.path("stored", textName), t.path("plain", textName), size, "\n")
	}
	return t
}

// A sourceLine is encoded by x/text, so that what utf8fs shows is checked against another codec.
type sourceLine struct{ utf8, gbk string }

// sourceLines are what generated files consist of. Every fourth is a comment.
var sourceLines = sync.OnceValue(func() []sourceLine {
	words := strings.Fields(`读取 写入 检查 返回 设置 初始化 当前 配置 文件 数据 缓冲区 长度 状态 错误 设备 连接
		如果 失败 成功 需要 重新 计算 更新 用户 消息 发送 接收 时间 参数 是否 有效 释放 内存 的 并且 之后 ，`)
	idents := strings.Fields("count state buffer length result handle config offset device timeout")
	random := rand.New(rand.NewPCG(3, 3))
	ident := func() string { return idents[random.IntN(len(idents))] }
	lines := make([]sourceLine, 4096)
	for i := range lines {
		var l string
		switch i % 4 {
		case 0:
			l = pick(i%256 == 0, "// TODO return ", "    // ")
			for range 6 + random.IntN(8) {
				l += words[random.IntN(len(words))]
			}
		case 1:
			l = fmt.Sprintf("    if (%s->%s > %d)", ident(), ident(), random.IntN(1000))
		default:
			l = fmt.Sprintf("        %s = update_%s(%s, %d);", ident(), ident(), ident(), random.IntN(1000))
		}
		gbk, err := simplifiedchinese.GBK.NewEncoder().String(l)
		if err != nil {
			panic(err)
		}
		lines[i] = sourceLine{l, gbk}
	}
	return lines
})

// writeSource writes about size bytes of GBK to one file, and the same as UTF-8 with LF to another.
func writeSource(random *rand.Rand, storedPath, plainPath string, size int, eol string) error {
	return create(storedPath, func(stored *bufio.Writer) error {
		return create(plainPath, func(plain *bufio.Writer) error {
			lines := sourceLines()
			for l := lines[0]; size > 0; l = lines[random.IntN(len(lines))] {
				fmt.Fprint(stored, l.gbk, eol)
				fmt.Fprint(plain, l.utf8, "\n")
				size -= len(l.gbk) + len(eol)
			}
			return nil
		})
	})
}

func writeText(path, text string) error {
	return create(path, func(w *bufio.Writer) error {
		_, err := w.WriteString(text)
		return err
	})
}

func create(path string, write func(*bufio.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return errors.Join(write(w), w.Flush(), f.Close())
}
