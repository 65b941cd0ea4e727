//go:build linux

package save_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
	"github.com/utf8fs/utf8fs/records"
)

// ways has the rarer ones too.
var ways = slices.Concat(viewtest.InPlace, viewtest.Anew, []viewtest.Way{
	{Name: "a close after each line", Save: func(p viewtest.Program, path, text string) error {
		f, err := p.Open(path, os.O_WRONLY|os.O_TRUNC)
		if err != nil {
			return err
		}
		for line := range strings.Lines(text) { // bash goes on after an error
			_, failed := f.WriteString(line)
			err = errors.Join(err, failed, f.Flush())
		}
		return errors.Join(err, f.Close())
	}},
	{Name: "rename despite an error", Save: func(p viewtest.Program, path, text string) error {
		return errors.Join(p.Overwrite("t.c", text), p.Rename("t.c", path))
	}},
	{Name: "in place if the rename fails", Save: func(p viewtest.Program, path, text string) error {
		if p.TempAndRename(path, text) == nil {
			return nil
		}
		return p.Overwrite(path, text)
	}},
	{Name: "temp in a sub-folder", Save: func(p viewtest.Program, path, text string) error {
		return errors.Join(p.Mkdir(".t"), p.RenameFrom(".t/x", path, text), p.Remove(".t"))
	}},
	{Name: "unlink and link", Save: func(p viewtest.Program, path, text string) error {
		return errors.Join(p.Overwrite("t", text), p.Remove(path), p.Link("t", path), p.Remove("t"))
	}},
	{Name: "rename aside and rename", Save: func(p viewtest.Program, path, text string) error {
		return errors.Join(p.Overwrite("t", text), p.Rename(path, path+".bak"), p.Rename("t", path))
	}},
	{Name: "backup by link", Save: func(p viewtest.Program, path, text string) error {
		return errors.Join(p.Link(path, path+".orig"), p.TempAndRename(path, text))
	}},
})

func eachWay(t *testing.T, test func(p *project, save func(text string) error)) {
	t.Helper()
	t.Parallel()
	for _, way := range ways {
		for place, given := range map[string]files{"alone": {"f.c": gbkFile}, "among its like": amongGBK(files{"f.c": gbkFile})} {
			t.Run(way.Name+"/"+place, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, given)
				test(p, func(text string) error { return way.Save(p.Program, "f.c", text) })
			})
		}
	}
}

func TestEachWayKeepsUneditedBytes(t *testing.T) {
	eachWay(t, func(p *project, save func(string) error) {
		p.do(save(edited.view))
		p.wantForGood("f.c", edited)
		p.do(p.undo("f.c"))
		p.want("f.c", gbkFile)
	})
}

// The old tail begins inside a character, and nothing in the new text tells its form.
func TestEachWayKeepsTheFormOfShortText(t *testing.T) {
	eachWay(t, func(p *project, save func(string) error) {
		p.do(save("abcd"))
		p.tree.Restart(day)
		p.do(p.Append("f.c", gbkLine.view))
		p.want("f.c", asIs("abcd").plus(gbkLine))
	})
}

func TestEachWayEmpties(t *testing.T) {
	eachWay(t, func(p *project, save func(string) error) {
		p.do(save(""))
		p.wantForGood("f.c", sides{})
		p.do(p.Append("f.c", gbkLine.view))
		p.want("f.c", gbkLine)
	})
}

func TestEachWayIsRefusedWhole(t *testing.T) {
	eachWay(t, func(p *project, save func(string) error) {
		err := save("int a;\n// ✅\n" + gbkFile.view)
		if kept, _ := os.ReadFile(p.wantRefused(err, "unmappable").Kept); !strings.Contains(string(kept), "✅") {
			p.t.Errorf("the kept text is %q", kept)
		}
		p.wantForGood("f.c", gbkFile)
	})
}

func TestEachWayRefusesABadByte(t *testing.T) {
	eachWay(t, func(p *project, save func(string) error) {
		p.wantRefused(save(mounttest.Chinese+"// 读取\xff\n"+mounttest.Chinese), "not-utf8")
		p.wantForGood("f.c", gbkFile)
	})
}

func TestEachWayStoresWhatIsNoUTF8AsWritten(t *testing.T) {
	for name, file := range map[string]sides{
		"its own encoding": inGBK("// 新增的一行注释，说明这个文件的用途\n" + mounttest.Chinese + mounttest.Chinese),
		"another encoding": sjisFile.plus(sjisFile),
		"UTF-16":           inForm("utf-16le,bom,crlf", mounttest.Chinese+mounttest.Chinese),
		"binary":           asIs(strings.Repeat(payload, 30)),
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(p *project, save func(string) error) {
				p.do(save(file.stored))
				if p.wantForGood("f.c", file); p.Rename("f.c.bak", "f.c") != nil { // a file that was moved aside needs no history
					p.do(p.undo("f.c"))
				}
				p.want("f.c", gbkFile)
			})
		})
	}
}

func TestOtherBytesOverPartOfTheText(t *testing.T) {
	each(t, files{"f.c": gbkFile}, map[string]func(*project){
		"are the whole file once the rest is cut off": func(p *project) {
			p.do(p.OverwriteThenTruncate("f.c", payload))
			p.want("f.c", asIs(payload))
		},
		"are refused if the rest stays": func(p *project) {
			p.wantRefused(p.Write("f.c", 0, payload), "not-utf8")
			p.want("f.c", gbkFile)
		},
	})
}

func TestEncodeIsWhatASaveStores(t *testing.T) {
	t.Parallel()
	given := amongGBK(files{"f.c": gbkFile, "ascii.c": asIs("int a;\n"), "crlf.c": inGBK("int a;\n"), "u.md": asIs("é\n"), "bom.c": inForm("utf-8,bom", "é\n")})
	for _, text := range []string{edited.view, "int b;\n", "a\r\nb\n", "\ufeff// 新增\r\n", "// 新增\r\n", ""} {
		p := newProject(t, given)
		for name := range given {
			r, stored, err := p.tree.Source.Load(name)
			p.do(err)
			e, err := save.Encode(p.tree.Source.Forms, save.Base{Path: name, Record: r, Stored: stored}, []byte(text), false)
			p.do(err, p.Overwrite(name, text))
			p.wantStored(name, string(e.Stored))
		}
	}
}

func TestAppendsInTheStoredForm(t *testing.T) {
	line := inGBK("连接已经关闭，释放所有资源\n")
	each(t, amongGBK(files{"f.c": gbkFile, "ascii.c": inGBK("int a;\n")}), map[string]func(*project){
		"one after another, and among text": func(p *project) {
			p.do(p.Append("f.c", line.stored), p.Append("f.c", line.stored), p.Append("f.c", line.view), p.Append("f.c", gbkLine.stored))
			p.wantForGood("f.c", gbkFile.plus(line).plus(line).plus(line).plus(gbkLine))
			p.do(p.undo("f.c"), p.undo("f.c"), p.undo("f.c"), p.undo("f.c"))
			p.want("f.c", gbkFile)
		},
		"to a new log": func(p *project) {
			for range 3 {
				p.do(p.Write("app.log", os.O_CREATE|os.O_APPEND, line.stored))
			}
			p.wantForGood("app.log", line.plus(line).plus(line))
		},
		"to an ASCII file": func(p *project) {
			p.do(p.Append("ascii.c", line.stored), p.Append("ascii.c", line.stored))
			p.wantForGood("ascii.c", inGBK("int a;\n").plus(line).plus(line))
		},
		"on one handle, with ASCII lines and stores between": func(p *project) {
			d, plain := p.begin("f.c"), inGBK("ok\n")
			for _, add := range []sides{plain, line, plain, line} {
				p.do(d.add(add.stored), d.store(save.Timer))
			}
			p.wantForGood("f.c", gbkFile.plus(plain).plus(line).plus(plain).plus(line))
		},
		"cut between two bytes of a character": func(p *project) {
			d := p.begin("f.c")
			p.do(d.add(line.stored[:9]), d.add(line.stored[9:]), d.store(save.LastClose))
			p.wantForGood("f.c", gbkFile.plus(line))
		},
		"not binary data": func(p *project) {
			p.wantRefused(p.Append("f.c", payload), "not-utf8")
			p.want("f.c", gbkFile)
		},
	})
}

func TestHeaderThenPayload(t *testing.T) {
	const header = "ply\nformat binary 1.0\nend_header\n"
	each(t, amongGBK(nil), map[string]func(*project){
		"on one handle": func(p *project) {
			for i, occasion := range []save.Occasion{save.Timer, save.Close, save.Sync} {
				name := strings.Repeat("x", i+1) + ".c"
				d := p.begin(name)
				p.do(d.write(header), d.store(occasion), d.write(payload), d.write("\n✅"), d.store(save.LastClose))
				p.want(name, asIs(header+payload+"\n✅"))
			}
		},
		"by a later program, after a restart": func(p *project) {
			p.do(p.Overwrite("x.c", header))
			p.tree.Restart(day)
			p.do(p.Append("x.c", payload))
			p.wantForGood("x.c", asIs(header+payload))
		},
	})
}

func TestRefusedNewFileLeavesNothing(t *testing.T) {
	each(t, amongGBK(nil), map[string]func(*project){
		"at once": func(p *project) {
			p.wantRefused(p.Overwrite("new.c", "✅"), "unmappable")
			p.wantAbsent("new.c")
		},
		"after a store, and the path has no form from it": func(p *project) {
			f, err := p.Open("new.c", os.O_WRONLY|os.O_CREATE)
			p.do(err)
			_, err = f.WriteString(gbkLine.view)
			p.do(err, f.Flush())
			_, err = f.WriteString("✅")
			p.wantRefused(errors.Join(err, f.Close()), "unmappable")
			p.wantAbsent("new.c")
			p.put(".editorconfig", "[new.c]\ncharset = utf-8\nend_of_line = lf\n")
			p.tree.Restart(0)
			p.do(p.Overwrite("new.c", "✅\n"))
			p.want("new.c", asIs("✅\n"))
		},
		"by a temp file": func(p *project) {
			p.wantRefused(p.TempAndRename("new.c", "✅"), "unmappable")
			p.wantAbsent("new.c")
		},
		"but an empty file that was there stays": func(p *project) {
			p.put("new.c", "")
			p.wantRefused(p.Overwrite("new.c", "✅"), "unmappable")
			p.want("new.c", sides{})
		},
	})
}

func TestStateFolderThatCannotBeWritten(t *testing.T) {
	each(t, files{"f.c": gbkFile, "u.md": asIs("a\n")}, map[string]func(*project){
		"kept text": func(p *project) {
			p.do(os.MkdirAll(p.state, 0o700), os.Symlink("nowhere/kept", filepath.Join(p.state, "kept")))
			if e := p.wantRefused(p.Overwrite("f.c", "✅"), "unmappable"); e.Kept != "" || !strings.Contains(e.Message, "could not be kept") {
				p.t.Errorf("the entry is %+v", e)
			}
		},
		"the text of an open save": func(p *project) {
			p.do(os.MkdirAll(p.state, 0o700), os.Symlink("nowhere/kept", filepath.Join(p.state, "kept")))
			d := p.begin("f.c")
			p.do(d.Truncate(0), d.write("a"), d.store(save.Timer), d.write("b"), d.store(save.Timer), d.store(save.LastClose))
			if log := p.tree.Log(records.Notice); len(log) != 1 || log[0].Reason != records.StoreFailed {
				p.t.Errorf("the notices are %+v", log)
			}
		},
		"the history and the traces": func(p *project) {
			p.do(os.MkdirAll(p.state, 0o700), os.Symlink("nowhere/undo", filepath.Join(p.state, "undo")), os.Symlink("nowhere/traces", filepath.Join(p.state, "traces")))
			p.do(p.UnlinkAndCreate("f.c", edited.view))
			p.want("f.c", edited)
			p.do(p.RenameAside("f.c", gbkFile.view))
			p.want("f.c", gbkFile)
			if log := p.tree.Log(records.Notice); len(log) == 0 || log[0].Reason != records.NoUndo {
				p.t.Errorf("the notices are %+v", log)
			}
		},
	})
}
