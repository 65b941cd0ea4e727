package edits

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A replacement gives what the standard library's does, and patch gets the same from its diff.
func TestReplacementAndItsDiff(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f")
	rapid.Check(t, func(t *rapid.T) {
		view := []byte(rapid.StringMatching(`([ab温]{0,4}\n){0,20}[ab]{0,2}`).Draw(t, "view"))
		pattern := rapid.SampledFrom([]string{"a", "ab", "温", "a+", `b\n`, `\n`, `^a`, `b$`, `(?s)a.b`, `\z`}).Draw(t, "pattern")
		template := rapid.SampledFrom([]string{"", "x", "<$0>", "\n", "y\nz"}).Draw(t, "template")
		r, err := NewReplacement(pattern, template, false)
		if err != nil {
			t.Fatal(err)
		}
		var made []ui.Edit
		got, err := r.Apply(view, func(e ui.Edit) { made = append(made, e) })
		want := regexp.MustCompile("(?m)"+pattern).ReplaceAll(view, []byte(template))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		if bytes.Equal(view, want) {
			return
		}
		diff, err := ui.Diff("f", view, got, made)
		if err == nil {
			err = os.WriteFile(file, view, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		patch := exec.Command("patch", "--force", "--silent", "--fuzz=0", "--output=-", file)
		patch.Stdin = strings.NewReader(diff)
		if patched, err := patch.Output(); err != nil || !bytes.Equal(patched, want) {
			t.Fatalf("patch made %q, %v; want %q, from\n%s", patched, err, want, diff)
		}
	})
}
