package records_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/records"
)

// testdata/format1 is a project at /mnt/project and its state folder, as the first release left them after:
//
//	utf8fs pin project/pinned.c big5; utf8fs mount project view; cd view
//	sed -i s/80/90/ edited.c; echo '// 新增' >> edited.c; printf 状态 > short.c; echo ✅ >> edited.c
//
// It must never be made anew.
func TestStateOfTheFirstReleaseOpensWhole(t *testing.T) {
	const root = "/mnt/project"
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format1/state")))
	tr := newTree(t, nil, records.Options{})
	for _, name := range []string{"edited.c", "pinned.c", "short.c"} {
		data, err := os.ReadFile(filepath.Join("testdata/format1/project", name))
		must(t, err)
		tr.put(name, string(data))
	}
	tr.open(dir)
	tr.Forms = records.NewForms(tr.fsys, root, tr.state, tr.log, tr.options)

	tr.want("pinned.c", "big5,lf by pin")
	tr.want("short.c", "gbk,crlf by saved")
	tr.want("edited.c", "gbk,crlf by saved")
	if log := tr.entries("/"); len(log) != 1 || log[0].Path != "edited.c" || log[0].Char != "U+2705" || log[0].Line != 4 {
		t.Errorf("the log has %+v", log)
	}

	// A step of today's goes on top of the old ones.
	original := encode(t, "gbk,crlf", "// 读取配置文件，检查每一个参数是否超出允许的范围\nint limit = 80;\n")
	h, edited := history{t, tr.state}, string(tr.fsys["edited.c"].Data)
	h.save(root+"/edited.c", edited, "today")
	h.wantSteps(root+"/edited.c", "today", edited, strings.Replace(original, "80", "90", 1), original)
	if versions, _, err := tr.state.Forget(root + "/edited.c"); versions != 1 || err != nil {
		t.Errorf("forgetting erased %d, %v; want the kept text", versions, err)
	}
	h.wantSteps(root+"/short.c", string(tr.fsys["short.c"].Data), original)
}
