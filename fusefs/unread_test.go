package fusefs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// bytesRead is all that the server has read so far, from the source and the kernel.
func bytesRead(tree *mounttest.Tree) (n int) {
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", tree.PID()))
	mounttest.Must(tree.T, err)
	_, err = fmt.Sscanf(string(counters), "rchar: %d", &n)
	mounttest.Must(tree.T, err)
	return n
}

func TestNamesAndGitNeedNoContent(t *testing.T) {
	t.Parallel()
	large := inGBK(strings.Repeat(mounttest.Chinese, 20_000))
	tree := mounttest.New(t, files{"large.c": large.stored, "f.c": gbkFile.stored, "plain.md": "✅\n"})
	tree.Run(tree.Source, "touch -d '1 hour ago' *; git init -q; git add .; git commit -qm one")
	tree.Mount()
	for _, script := range []string{"ls >/dev/null", "find . -name x", "git status --porcelain", "git diff"} {
		before := bytesRead(tree)
		if out := tree.Sh(script); out != "" {
			t.Errorf("%s printed %q", script, out)
		}
		if n := bytesRead(tree) - before; n > len(large.stored)/2 {
			t.Errorf("%s made the server read %d bytes", script, n)
		}
	}
	tree.Put("f.c", gbkFile.plus(gbkLine).stored)
	if out := tree.Sh("echo more >> plain.md; git status --porcelain"); out != " M f.c\n M plain.md\n" {
		t.Errorf("after two changes git status printed %q", out)
	}
	wantSides(tree, "large.c", large)
	wantSides(tree, "f.c", gbkFile.plus(gbkLine))
	wantSides(tree, "plain.md", asIs("✅\nmore\n"))
}
