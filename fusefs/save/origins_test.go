//go:build linux

package save_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

var origins = files{"src/f.c": gbkFile, "src/j.txt": sjisFile, "src/u.md": asIs("✅\n"), "doc/readme": asIs("a\n")}

// fresh is what a text becomes where no earlier file and no neighbour gives it a form.
var fresh = asIs(gbkFile.view)

// later is another job in another mount.
//
//nolint:unparam // it is a step of do
func (p *project) later() error {
	p.tree.Restart(9 * day)
	return nil
}

// as makes the calls that follow come from another job, and a program with these traits.
//
//nolint:unparam // it is a step of do
func (p *project) as(traits caller.Trait) error {
	p.tree.Who = &caller.Program{PID: caller.PID(os.Getppid()), Job: p.tree.Who.Job + 1, Name: "other", Traits: traits}
	return nil
}

// expire lets the history outlive its time.
//
//nolint:unparam // it is a step of do
func (p *project) expire() error {
	p.tree.Restart(records.HistoryAge + day)
	return nil
}

func TestByContent(t *testing.T) {
	each(t, origins, map[string]func(*project){
		"the job has the original open": func(p *project) {
			p.do(p.Copy("src/f.c", "doc/copy"))
			p.wantForGood("doc/copy", gbkFile)
		},
		"the job has read it": func(p *project) {
			p.do(p.Overwrite("doc/copy", p.read("src/f.c")))
			p.wantForGood("doc/copy", gbkFile)
		},
		"and it has been moved since": func(p *project) {
			text := p.read("src/f.c")
			p.do(p.Rename("src/f.c", "src/g.c"), p.Rename("src", "lib"), p.Overwrite("doc/copy", text))
			p.want("doc/copy", gbkFile)
		},
		"and it has been removed since": func(p *project) {
			text := p.read("src/f.c")
			p.do(p.Remove("src/f.c"), p.Overwrite("doc/copy", text))
			p.want("doc/copy", gbkFile)
		},
		"another job's reading does not count": func(p *project) {
			text := p.read("src/f.c")
			p.do(p.as(0), p.Overwrite("doc/copy", text))
			p.want("doc/copy", fresh)
		},
		"a namesake that nobody has read": func(p *project) {
			p.do(p.Overwrite("doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"a namesake, by way of a temp file": func(p *project) {
			p.do(p.RenameFrom("doc/.f.c.AbCdEf", "doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"a namesake in a folder that has been moved": func(p *project) {
			p.do(p.Overwrite("doc/other", "a"), p.Rename("src", "lib"), p.Overwrite("doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"a namesake that has been saved": func(p *project) {
			p.do(p.Overwrite("f.c", "a"), p.Overwrite("src/f.c", edited.view), p.Overwrite("doc/f.c", edited.view))
			p.want("doc/f.c", edited)
		},
		"a namesake that came behind the view, after the first new file": func(p *project) {
			p.do(p.Overwrite("doc/other", "a"))
			p.put("src/late.c", gbkFile.stored)
			p.read("src/late.c")
			p.do(p.as(0), p.Overwrite("doc/late.c", gbkFile.view))
			p.want("doc/late.c", gbkFile)
		},
		"a namesake that was removed long ago": func(p *project) {
			p.do(p.Remove("src/f.c"), p.later(), p.Overwrite("doc/f.c", gbkFile.view))
			p.wantForGood("doc/f.c", gbkFile)
		},
		"a namesake that left, came back and left again": func(p *project) {
			p.do(p.UnlinkAndCreate("src/f.c", gbkFile.view), p.Remove("src/f.c"), p.later(), p.Overwrite("doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"a namesake that was removed, and whose path has been saved anew": func(p *project) {
			p.do(p.Remove("src/f.c"), p.later(), p.Overwrite("src/f.c", "int a;\n"), p.Overwrite("doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"a namesake that was replaced by a move": func(p *project) {
			p.do(p.Rename("src/j.txt", "src/f.c"), p.later(), p.Overwrite("doc/f.c", gbkFile.view))
			p.want("doc/f.c", gbkFile)
		},
		"the nearer of two namesakes": func(p *project) {
			twin := inForm("utf-16le,bom", mounttest.Chinese)
			p.put("a/x/t.c", twin.stored)
			p.put("a/y/t.c", inGBK(twin.view).stored)
			p.do(p.Mkdir("x"), p.Mkdir("y"), p.Overwrite("x/t.c", twin.view), p.Overwrite("y/t.c", twin.view))
			p.want("x/t.c", twin)
			p.want("y/t.c", inGBK(twin.view))
		},
		"the likeliest original has changed since": func(p *project) {
			p.put("doc/copy", gbkFile.stored)
			p.do(p.Copy("doc/copy", "first"), p.Overwrite("doc/copy", "a\n"), p.Copy("src/f.c", "src/copy"))
			p.want("src/copy", gbkFile)
		},
		"other text is no copy": func(p *project) {
			p.read("src/f.c")
			text := strings.Replace(gbkFile.view, "80", "90", 1)
			p.do(p.Overwrite("doc/f.c", text))
			p.want("doc/f.c", inGBK(text)) // by its neighbours, and with no relic
		},
		"content outranks the path": func(p *project) {
			p.do(p.Remove("src/j.txt"), p.Copy("src/f.c", "src/j.txt"))
			p.want("src/j.txt", gbkFile)
			p.do(p.undo("src/j.txt"))
			p.want("src/j.txt", sjisFile)
		},
		"a copy of many writes": func(p *project) {
			large := inGBK(strings.Repeat(mounttest.Chinese, 80_000)).plus(relic)
			p.put("src/large.c", large.stored)
			p.do(p.Copy("src/large.c", "src/copy.c"))
			p.wantStored("src/copy.c", large.stored)
		},
	})
}

func TestByPath(t *testing.T) {
	continues := func(leave func(p *project)) func(*project) {
		return func(p *project) {
			leave(p)
			p.do(p.later(), p.Overwrite("src/f.c", edited.view))
			p.wantForGood("src/f.c", edited)
		}
	}
	each(t, origins, map[string]func(*project){
		"removed":            continues(func(p *project) { p.do(p.Remove("src/f.c")) }),
		"removed by git":     continues(func(p *project) { p.do(p.as(caller.WantsStored), p.Remove("src/f.c"), p.as(0)) }),
		"moved":              continues(func(p *project) { p.do(p.Rename("src/f.c", "doc/g")) }),
		"moved on":           continues(func(p *project) { p.do(p.Rename("src/f.c", "doc/g"), p.Rename("doc", "old"), p.Rename("old/g", "h")) }),
		"moved and removed":  continues(func(p *project) { p.do(p.Rename("src/f.c", "doc/g"), p.Remove("doc/g")) }),
		"moved and replaced": continues(func(p *project) { p.do(p.Rename("src/f.c", "g"), p.Rename("src/j.txt", "g")) }),
		"with its folder":    continues(func(p *project) { p.do(p.Rename("src", "lib"), p.Mkdir("src")) }),
		"and removed there":  continues(func(p *project) { p.do(p.Rename("src", "lib"), p.Remove("lib/f.c"), p.Mkdir("src")) }),
		"the clock goes back": continues(func(p *project) {
			p.do(p.Rename("src", "lib"))
			p.tree.Restart(-400 * day)
			p.do(p.Remove("lib/f.c"), p.Mkdir("src"))
		}),
		"after a refused save": continues(func(p *project) {
			p.wantRefused(p.UnlinkAndCreate("src/f.c", "✅"), "unmappable")
			p.do(p.Remove("src/f.c"))
		}),
		"after a refused append": continues(func(p *project) {
			p.do(p.Remove("src/f.c"))
			p.wantRefused(p.Write("src/f.c", os.O_CREATE|os.O_APPEND, "✅"), "unmappable")
			p.wantAbsent("src/f.c")
		}),
		"after thousands of others": continues(func(p *project) {
			p.do(p.Remove("src/f.c"))
			for i := range 1500 {
				name := fmt.Sprint("doc/", i)
				p.put(name, "a\r\n")
				p.do(p.Remove(name))
			}
		}),
		"not a namesake that the folder gained after its move": continues(func(p *project) {
			p.do(p.Remove("src/f.c"), p.Rename("src", "lib"), p.Rename("lib", "old"), p.Copy("old/j.txt", "old/f.c"), p.Mkdir("src"))
		}),
		"which is no earlier file for a new path either": func(p *project) {
			p.do(p.Rename("src", "lib"), p.Copy("lib/f.c", "lib/new"), p.Mkdir("src"), p.Overwrite("src/new", "✅\n"))
			p.want("src/new", asIs("✅\n"))
		},
		"a copy that moved with its folder, and was saved there": func(p *project) {
			p.do(p.Copy("src/f.c", "doc/copy"), p.Rename("doc", "old"), p.TempAndRename("old/copy", edited.view), p.Mkdir("doc"))
			p.do(p.Overwrite("doc/copy", gbkFile.view+gbkLine.view))
			p.want("doc/copy", gbkFile.plus(gbkLine))
		},
		"the form outlasts the bytes": func(p *project) {
			p.do(p.Remove("src/j.txt"), p.expire(), p.Overwrite("src/j.txt", "表\n"))
			p.want("src/j.txt", inForm("shift_jis,crlf", "表\n"))
		},
		"and outlasts a refusal then": func(p *project) {
			p.do(p.Remove("src/j.txt"), p.expire())
			p.wantRefused(p.Overwrite("src/j.txt", "✅"), "unmappable")
			p.wantAbsent("src/j.txt")
			p.do(p.Overwrite("src/j.txt", "表\n"))
			p.want("src/j.txt", inForm("shift_jis,crlf", "表\n"))
		},
		"a log starts empty, in its old form": func(p *project) {
			p.do(p.Rename("src/f.c", "src/f.c.1"), p.Write("src/f.c", os.O_CREATE|os.O_APPEND, gbkLine.view))
			p.wantForGood("src/f.c", gbkLine)
		},
		"touch, and the text later": func(p *project) {
			p.do(p.Remove("src/f.c"), p.Overwrite("src/f.c", ""), p.later(), p.Overwrite("src/f.c", gbkLine.view))
			p.want("src/f.c", gbkLine)
		},
		"a plain file stays plain among legacy ones": func(p *project) {
			for name, file := range amongGBK(files{"u.c": asIs("// é\n")}) {
				p.put(name, file.stored)
			}
			p.do(p.Remove("u.c"), p.later(), p.Overwrite("u.c", "// ✅\n"))
			p.wantForGood("u.c", asIs("// ✅\n"))
		},
		"git's bytes are not touched": func(p *project) {
			p.do(p.Remove("src/f.c"), p.as(caller.WantsStored), p.Overwrite("src/f.c", "✅\n"), p.as(0))
			p.want("src/f.c", asIs("✅\n"))
		},
		"and it is git's file that is continued then": func(p *project) {
			p.do(p.as(caller.WantsStored), p.UnlinkAndCreate("src/f.c", "✅\n"), p.as(0), p.UnlinkAndCreate("src/f.c", "// 新增\n"))
			p.want("src/f.c", asIs("// 新增\n"))
		},
		"a pin gives the path another form": func(p *project) {
			p.do(p.Remove("src/f.c"), p.tree.Source.State.Pin(filepath.Join(p.tree.Source.Path, "src/f.c"), codec.Big5), p.Overwrite("src/f.c", "功"))
			p.want("src/f.c", inForm("big5", "功"))
		},
		"so does forgetting": func(p *project) {
			p.do(p.Remove("src/f.c"), p.Rename("src", "lib"), p.Remove("lib/j.txt"), p.Mkdir("src"))
			for _, name := range []string{"src/f.c", "src/j.txt"} {
				_, _, err := p.tree.Source.State.Forget(filepath.Join(p.tree.Source.Path, name))
				p.do(err, p.Overwrite(name, "✅\n"))
			}
		},
		"a temp name passes nothing on": func(p *project) {
			p.do(p.RenameFrom("doc/t", "src/f.c", edited.view), p.Overwrite("doc/t", "✅\n"))
			p.want("doc/t", asIs("✅\n"))
		},
	})
}

func TestByRename(t *testing.T) {
	each(t, origins, map[string]func(*project){
		"a file written long ago is a save": func(p *project) {
			p.do(p.Overwrite("doc/draft", edited.view), p.later(), p.as(0), p.Rename("doc/draft", "src/f.c"))
			p.wantForGood("src/f.c", edited)
		},
		"so is one that took another form where it was written": func(p *project) {
			p.put("doc/.editorconfig", "[*]\ncharset = utf-16le\n")
			p.do(p.Overwrite("doc/draft", gbkLine.view), p.later(), p.Rename("doc", "old"), p.Rename("old/draft", "src/f.c"))
			p.wantForGood("src/f.c", gbkLine)
		},
		"so is a plain file from the source": func(p *project) {
			p.put("doc/draft", edited.view)
			p.do(p.Rename("doc/draft", "src/f.c"))
			p.want("src/f.c", edited)
		},
		"which stays if it is refused": func(p *project) {
			p.wantRefused(p.Rename("src/u.md", "src/f.c"), "unmappable")
			p.want("src/f.c", gbkFile)
			p.want("src/u.md", asIs("✅\n"))
		},
		"a converted file keeps its bytes": func(p *project) {
			p.do(p.Rename("src/j.txt", "src/f.c"))
			p.wantForGood("src/f.c", sjisFile)
		},
		"also if it was written through the view, and then behind it": func(p *project) {
			p.do(p.Overwrite("doc/draft", "a\n"), p.later())
			p.put("doc/draft", sjisFile.stored)
			p.do(p.Rename("doc/draft", "src/f.c"))
			p.want("src/f.c", sjisFile)
		},
		"so does one moved over a plain file": func(p *project) {
			p.do(p.Rename("src/f.c", "src/u.md"))
			p.wantForGood("src/u.md", gbkFile)
		},
		"so does a plain file moved to a freed path": func(p *project) {
			p.do(p.Remove("src/f.c"), p.Rename("src/u.md", "src/f.c"))
			p.wantForGood("src/f.c", asIs("✅\n"))
		},
		"so does whatever git moves": func(p *project) {
			p.do(p.as(caller.WantsStored), p.Rename("src/u.md", "src/f.c"), p.as(0))
			p.want("src/f.c", asIs("✅\n"))
		},
		"a temp file that was refused replaces nothing": func(p *project) {
			p.put("doc/.editorconfig", "[*]\ncharset = gbk\n")
			p.put("doc/t", "")
			p.do(p.later())
			f, err := p.Open("doc/t", os.O_WRONLY)
			p.do(err)
			_, err = f.WriteString("✅")
			p.wantRefused(err, "unmappable")
			p.wantRefused(errors.Join(p.Rename("doc/t", "src/f.c"), f.Close()), records.RefusedTemp)
			p.want("src/f.c", gbkFile)
		},
	})
}
