package gitattr_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/records/internal/gitattr"
)

var (
	patternParts = strings.Fields(`a b 1 . .c é / / * * * ** **/ /** /**/ ? [ab] [!a] [^a-c] [a-] []a] [[:digit:]] [![:alpha:].] [[:bogus:]] [[:a] [/] [b-a] [ \a \* {a,b} sub/`)
	words        = strings.Fields(`x x=1 x=2 -x !x y y=3 -y m m -m !m m=1 n n binary -binary text -text text=auto bad*name`)
	nameParts    = strings.Fields(`a a b 1 .c .c é * ] - {a,b} [`)
	// Some versions of git let such stars cross folders, against its manual.
	starsAfterName = regexp.MustCompile(`^[^*?[\\]*[^*?[\\/]\*\*`)
	wanted         = []string{"x", "y", "text"}
)

func TestCheckAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	git := func(input string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(input), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "HOME=" + dir}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("", "init")
	specified := 0
	for seed := range uint64(150) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		files, texts := map[string]gitattr.File{}, map[string]string{}
		for _, name := range []string{".git/info/attributes", ".gitattributes", "sub/.gitattributes"} {
			texts[name] = d.file()
			files[name] = gitattr.Parse([]byte(texts[name]))
			name, text := filepath.Join(dir, name), texts[name]
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		var paths string
		for range 200 {
			paths += d.path() + "\x00"
		}
		answers := strings.Split(git(paths, append([]string{"check-attr", "--stdin", "-z"}, wanted...)...), "\x00")
		for ; len(answers) >= 3; answers = answers[3:] {
			path, name, want := answers[0], answers[1], gitattr.Value(strings.TrimPrefix(answers[2], "unspecified"))
			levels := []gitattr.Level{{File: files[".git/info/attributes"], Path: path, Top: true}}
			if below, ok := strings.CutPrefix(path, "sub/"); ok {
				levels = append(levels, gitattr.Level{File: files["sub/.gitattributes"], Path: below})
			}
			levels = append(levels, gitattr.Level{File: files[".gitattributes"], Path: path, Top: true})
			if got := gitattr.Check(levels, wanted...)[name]; got != want {
				t.Fatalf("seed %d: %s of %q is %q, and to git %q, under %q", seed, name, path, got, want, texts)
			}
			if want != gitattr.Unspecified {
				specified++
			}
		}
	}
	if specified < 5000 {
		t.Errorf("only %d answers had a value", specified)
	}
}

type dice struct{ *rand.Rand }

func (d dice) join(from []string, most int, between string) string {
	parts := make([]string, 1+d.IntN(most))
	for i := range parts {
		parts[i] = from[d.IntN(len(from))]
	}
	return strings.Join(parts, between)
}

func (d dice) file() (text string) {
	for range d.IntN(12) {
		pattern := d.join(patternParts, 3, "")
		if starsAfterName.MatchString(pattern) {
			continue
		}
		switch d.IntN(12) {
		case 0, 1:
			pattern = "[attr]" + d.join([]string{"m", "n"}, 1, "")
		case 2:
			pattern = strconv.Quote(pattern)
		case 3:
			pattern = d.join([]string{"#", "!", " ", "/"}, 1, "") + pattern
		}
		text += pattern + "\t" + d.join(words, 3, " ") + d.join([]string{"\n", "\r\n"}, 1, "")
	}
	return text
}

func (d dice) path() string {
	return d.join([]string{"", "", "sub/", "a/", "b/"}, 2, "") + d.join(nameParts, 3, "")
}

func FuzzCheck(f *testing.F) {
	f.Add("[attr]m x -y m\n\"a [[:digit:]]/**\" m\n", "a 1/b")
	f.Fuzz(func(t *testing.T, text, path string) {
		file := gitattr.Parse([]byte(text + "\n* x=last\n"))
		if got := gitattr.Check([]gitattr.Level{{File: file, Path: path, Top: true}}, "x")["x"]; got != "last" {
			t.Errorf("the last line gave way to %q", got)
		}
	})
}
