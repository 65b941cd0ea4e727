//go:build linux

package save_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// draft is a save that is driven by hand, with no view above it.
type draft struct {
	*save.Draft
	p      *project
	place  save.Place
	writer save.Writer
	offset int64
}

// begin starts the save of a file, which it creates if need be.
func (p *project) begin(name string) *draft {
	p.t.Helper()
	src := p.tree.Source
	at, err := src.Locate(name)
	p.do(err)
	_, missing := at.Stat()
	file, err := at.Open(unix.O_RDWR|unix.O_CREAT, 0o644)
	p.do(err)
	info, r, err := src.Measure(name, file)
	p.do(err)
	d, saver, target := &draft{p: p, place: save.Place{At: at}}, save.NewSaver(src, false), save.Target{Path: name, File: file, Info: info}
	if missing != nil {
		d.Draft = saver.BeginNew(target, 1)
	} else {
		d.Draft = saver.Begin(target, r, 1)
	}
	d.Join(&d.writer)
	p.t.Cleanup(func() {
		d.Close()
		p.do(file.Close(), at.Close())
	})
	return d
}

func (d *draft) send(w save.Write) error {
	w.By = &d.writer
	n, err := d.Write(&w)
	d.offset = w.Offset + int64(n)
	if err == nil && d.Due() {
		err = d.store(save.Timer)
	}
	return err
}

func (d *draft) write(text string) error { return d.writeAt(text, d.offset) }

func (d *draft) writeAt(text string, off int64) error {
	return d.send(save.Write{Data: []byte(text), Offset: off})
}

func (d *draft) add(text string) error { return d.send(save.Write{Data: []byte(text), Appends: true}) }

func (d *draft) store(occasion save.Occasion) error {
	_, err := d.Store(d.place, occasion)
	return err
}

func (d *draft) wantState(want save.State) {
	d.p.t.Helper()
	if d.State() != want {
		d.p.t.Fatalf("the state is %d, want %d", d.State(), want)
	}
}

// refuse aborts the draft, as its owner does after an error.
func (d *draft) refuse(err error) (remove bool) {
	d.p.t.Helper()
	if err == nil {
		d.p.t.Fatal("it was not refused")
	}
	return d.Abort(d.place, err)
}

// spooled returns the text that the state folder holds for saves that are open.
func (p *project) spooled() (text string) {
	names, _ := filepath.Glob(filepath.Join(p.state, "kept", "*"))
	for _, name := range names {
		data, err := os.ReadFile(name)
		p.do(err)
		text += string(data)
	}
	return text
}

const payload = "\x00\x01\x02\xff\xfe\n\x80\x00\r\x03"

var drafted = amongGBK(files{"f.c": gbkFile, "ascii.c": asIs("int a;\n"), "u.md": asIs("✅\n"), "a.bin": asIs(payload)})

func TestStates(t *testing.T) {
	each(t, drafted, map[string]func(*project){
		"plain and binary files are passed on": func(p *project) {
			for _, name := range []string{"u.md", "a.bin"} {
				d := p.begin(name)
				p.do(d.add("✅\r\n"))
				d.wantState(save.Passing)
				p.wantStored(name, drafted[name].stored+"✅\r\n")
			}
		},
		"an ASCII file among legacy ones is held": func(p *project) {
			d := p.begin("ascii.c")
			p.do(d.add("// 新增\n"))
			d.wantState(save.Appending)
			p.wantStored("ascii.c", "int a;\n")
			p.do(d.store(save.LastClose))
			p.want("ascii.c", inForm("gbk", "int a;\n// 新增\n"))
		},
		"a write at the end appends": func(p *project) {
			d := p.begin("f.c")
			p.do(d.writeAt(gbkLine.view, d.Size()))
			d.wantState(save.Appending)
		},
		"a write before the end rewrites": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add(gbkLine.view), d.writeAt("##", 0))
			d.wantState(save.Rewriting)
			p.do(d.store(save.LastClose))
			p.want("f.c", sides{"##" + gbkFile.view[2:], "##" + gbkFile.stored[2:]}.plus(gbkLine))
		},
		"a truncation rewrites": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(2))
			d.wantState(save.Rewriting)
			p.wantStored("f.c", gbkFile.stored)
		},
		"a new file is held once it needs a form": func(p *project) {
			d := p.begin("new.c")
			d.wantState(save.Passing)
			p.do(d.write(gbkLine.view))
			d.wantState(save.Rewriting)
			p.wantStored("new.c", "")
		},
		"a late declaration gives a new file its form": func(p *project) {
			d := p.begin("new.py")
			p.do(d.write("#!/usr/bin/python\n"))
			d.wantState(save.Passing)
			p.do(d.write("# coding: big5\n# 功\n"), d.store(save.LastClose))
			p.wantStored("new.py", "#!/usr/bin/python\n# coding: big5\n# \xa5\x5c\n")
		},
		"a long text goes on as an append": func(p *project) {
			d, block := p.begin("new.c"), inGBK(strings.Repeat("// 新增的内容\n", 50_000))
			for range 10 {
				p.do(d.write(block.view))
			}
			d.wantState(save.Appending)
			p.do(d.store(save.LastClose))
			p.wantStored("new.c", strings.Repeat(block.stored, 10))
		},
		"so does one that began like a copy": func(p *project) {
			large := inGBK(strings.Repeat("// 新增的内容\n", 500_000))
			p.put("lib/new.c", large.stored)
			d := p.begin("new.c")
			for rest := large.view + large.view + large.view; rest != ""; rest = rest[min(len(rest), save.MaxWrite):] {
				p.do(d.write(rest[:min(len(rest), save.MaxWrite)]))
			}
			d.wantState(save.Appending)
		},
		"a BOM after the start is refused in its write": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write("\ufeff// 新增\n"))
			d.refuse(d.write("\ufeff// 新增\n"))
			d = p.begin("f.c")
			p.do(d.add("a\n"))
			d.refuse(d.add("\ufeff// 新增\n"))
		},
		"the file's own encoding is stored bytes": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add(gbkLine.stored))
			d.wantState(save.StoredBytes)
			p.do(d.store(save.LastClose))
			p.want("f.c", gbkFile.plus(gbkLine))
		},
		"stored bytes with no form to keep are passed on": func(p *project) {
			d := p.begin("new.c")
			p.do(d.write("P6\n"), d.write(payload))
			d.wantState(save.Passing)
			p.do(d.write("✅\n"))
			p.wantStored("new.c", "P6\n"+payload+"✅\n")
		},
		"a refused draft fails every call": func(p *project) {
			d := p.begin("f.c")
			cause := d.add("✅")
			d.refuse(cause)
			d.wantState(save.Refused)
			for i, err := range []error{d.add("a"), d.Truncate(0), d.Allocate(0, 0, 1), d.store(save.LastClose), d.Err()} {
				if !errors.Is(err, cause) {
					p.t.Errorf("call %d gave %v", i, err)
				}
			}
			p.wantStored("f.c", gbkFile.stored)
		},
		"held text reads back across the seam": func(p *project) {
			d, want := p.begin("f.c"), gbkFile.view+gbkLine.view
			p.do(d.add(gbkLine.view))
			for off := range len(want) + 1 {
				buf := make([]byte, 7)
				if n, err := d.ReadAt(buf, int64(off)); string(buf[:n]) != want[off:min(off+7, len(want))] || err != nil {
					p.t.Fatalf("at %d it reads %q, %v", off, buf[:n], err)
				}
			}
		},
		"text has no holes": func(p *project) {
			if err := p.begin("f.c").Allocate(unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, 4); !errors.Is(err, unix.ENOTSUP) {
				p.t.Errorf("punching one gave %v", err)
			}
		},
	})
}

func TestOccasions(t *testing.T) {
	const fails = "the store fails"
	old, line, cut := gbkFile.stored, gbkLine.stored, gbkLine.view+"状"[:2]
	adds := func(text string) func(*draft) error { return func(d *draft) error { return d.add(text) } }
	rewrites := func(text string) func(*draft) error {
		return func(d *draft) error { return errors.Join(d.Truncate(0), d.write(text)) }
	}
	for name, row := range map[string]struct {
		file  string
		write func(*draft) error
		// stored is what the source holds after each occasion, in their order.
		stored [4]string
	}{
		"an append":                   {"f.c", adds(gbkLine.view), [4]string{old + line, old + line, old + line, old + line}},
		"an append that is cut":       {"f.c", adds(cut), [4]string{old + line, old + line, fails, old + line}},
		"a rewrite":                   {"f.c", rewrites(edited.view), [4]string{old, edited.stored, edited.stored, edited.stored}},
		"a rewrite that is cut":       {"f.c", rewrites(cut), [4]string{old, line, fails, line}},
		"only a truncation":           {"f.c", func(d *draft) error { return d.Truncate(0) }, [4]string{old, old, "", ""}},
		"a truncation in a character": {"f.c", func(d *draft) error { return d.Truncate(4) }, [4]string{old, "// ", fails, "// "}},
		"a new file":                  {"new.c", rewrites(gbkLine.view), [4]string{line, line, line, line}},
		"stored bytes":                {"f.c", rewrites(sjisFile.stored), [4]string{old, sjisFile.stored, sjisFile.stored, sjisFile.stored}},
		"a plain file":                {"u.md", rewrites(cut), [4]string{cut, cut, cut, cut}},
		"no change":                   {"f.c", func(*draft) error { return nil }, [4]string{old, old, old, old}},
	} {
		for occasion, want := range row.stored {
			t.Run(name+"/"+[]string{"timer", "close", "last close", "sync"}[occasion], func(t *testing.T) {
				t.Parallel()
				p := newProject(t, drafted)
				d := p.begin(row.file)
				p.do(row.write(d))
				if err := d.store(save.Occasion(occasion)); want == fails {
					d.refuse(err)
					want = old
				} else {
					p.do(err)
				}
				p.wantStored(row.file, want)
			})
		}
	}
}

func TestTimer(t *testing.T) {
	each(t, drafted, map[string]func(*project){
		"half of a rewrite goes to the state folder": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write("one\ntwo\n"), d.store(save.Timer), d.writeAt("2", 4), d.Truncate(5), d.store(save.Timer))
			if got := p.spooled(); got != "one\n2" {
				p.t.Errorf("the state folder has %q", got)
			}
			p.do(d.store(save.Close))
			if got := p.spooled(); got != "" {
				p.t.Errorf("once it is stored, the state folder has %q", got)
			}
		},
		"a CR waits for its LF": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add("a\r"), d.store(save.Timer), d.add("\n"), d.store(save.LastClose))
			p.want("f.c", gbkFile.plus(inGBK("a\n")))
		},
		"the start of a copy is not refused": func(p *project) {
			const text = "✅ one\n✅ two\n"
			p.put("lib/copy.c", inForm("utf-8,bom", text).stored)
			d := p.begin("copy.c")
			p.do(d.write(text[:8]), d.store(save.Timer), d.write(text[8:]), d.store(save.LastClose))
			p.want("copy.c", inForm("utf-8,bom", text))
		},
	})
}

func TestWhatARefusalLeaves(t *testing.T) {
	each(t, drafted, map[string]func(*project){
		"a rewrite that was stored is taken back": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write("a\n"), d.store(save.Close))
			err := d.write("✅")
			if lost, _ := io.ReadAll(d.Text()); string(lost) != "a\n✅" {
				p.t.Errorf("the text to keep is %q", lost)
			}
			d.refuse(err)
			p.wantForGood("f.c", gbkFile)
			if err := p.undo("f.c"); !errors.Is(err, records.ErrNoHistory) {
				p.t.Errorf("undo gave %v", err)
			}
		},
		"what was synced stays": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write(gbkLine.view), d.store(save.Sync), d.write("a"), d.store(save.Close))
			d.refuse(d.write("✅"))
			p.wantForGood("f.c", gbkLine)
		},
		"appends that were stored stay": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add(gbkLine.view), d.store(save.Timer))
			d.refuse(d.add("✅"))
			p.want("f.c", gbkFile.plus(gbkLine))
		},
		"a new file is to be removed": func(p *project) {
			d := p.begin("new.c")
			p.do(d.write("a\n"), d.store(save.Close))
			if !d.refuse(d.write("✅")) {
				p.t.Error("it is to stay")
			}
		},
		"a change behind the save is left alone": func(p *project) {
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write("a\n"), d.store(save.Close), d.write("b\n"))
			p.put("f.c", sjisFile.stored)
			err := d.store(save.LastClose)
			if d.refuse(err); !errors.Is(err, source.ErrConflict) {
				p.t.Errorf("the store gave %v", err)
			}
			p.wantStored("f.c", sjisFile.stored)
		},
		"an append follows a change behind it": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add(gbkLine.view))
			p.put("f.c", edited.stored)
			p.do(d.store(save.LastClose))
			p.wantStored("f.c", edited.stored+gbkLine.stored)
		},
	})
}

// However the writes are cut, and whatever stores come between them, the result is the same.
func TestCutsDoNotMatter(t *testing.T) {
	t.Parallel()
	for _, occasion := range []save.Occasion{save.Timer, save.Close} {
		p := newProject(t, nil)
		for size := 1; size < 12; size++ {
			name := strings.Repeat("f", size) + ".c"
			p.put(name, gbkFile.stored)
			d := p.begin(name)
			p.do(d.Truncate(0))
			for rest := edited.view; rest != ""; rest = rest[min(size, len(rest)):] {
				p.do(d.write(rest[:min(size, len(rest))]), d.store(occasion))
			}
			p.do(d.store(save.LastClose))
			p.want(name, edited)
			p.do(p.undo(name))
			p.want(name, gbkFile)
		}
	}
}
