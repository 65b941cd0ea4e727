package gitpatch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func scan(text string) (sections []*Section, between, all string) {
	for scanner := NewScanner(strings.NewReader(text)); ; {
		section, line, err := scanner.Next()
		if err != nil {
			return sections, between, all
		}
		if between, all = between+string(line), all+string(line); section != nil {
			sections, all = append(sections, section), all+string(slices.Concat(section.Lines()...))
		}
	}
}

func TestPaths(t *testing.T) {
	for header, want := range map[string][2]string{
		"diff --git a/d/f.c b/d/f.c\n":                                           {"d/f.c", "d/f.c"},
		"diff --git d/f.c d/f.c\n":                                               {"d/f.c", "d/f.c"},
		"diff --git i/a b/c d w/a b/c d\n":                                       {"a b/c d", "a b/c d"},
		`diff --git "a/\225\\ \"" "b/\225\\ \""` + "\n":                          {"\x95\\ \"", "\x95\\ \""},
		"diff --git \"a/\x95\\\\\" \"b/\x95\\\\\"\n":                             {"\x95\\", "\x95\\"},
		"diff --git a/x y b/z y\nrename from x y\nrename to z y\n":               {"x y", "z y"},
		"\x1b[1mdiff --git a/f b/g\x1b[m\ncopy from f\n\x1b[1mcopy to g\x1b[m\n": {"f", "g"},
		"diff --cc d/f.c\n":                                                      {"d/f.c", "d/f.c"},
	} {
		sections, _, _ := scan(header)
		if got := [2]string{sections[0].Old.Path, sections[0].New.Path}; got != want {
			t.Errorf("%q: got %q, want %q", header, got, want)
		}
	}
}

const twoFiles = `diff --git a/f b/f
index 123..456 100644
--- a/f
+++ b/f
@@ -3,3 +3,3 @@ int main()
 one

--- a/two
\ No newline at end of file
+diff --git a/2 b/2
- a subject that looks like a line
diff --cc g
index 1,2..3
@@@ -1 -1 +1,2 @@@
 +ours
+ theirs
`

func TestHunksEndByTheirCounts(t *testing.T) {
	sections, between, _ := scan(twoFiles)
	if len(sections) != 2 || between != "- a subject that looks like a line\n" {
		t.Fatalf("got %d sections, and between them %q", len(sections), between)
	}
	var got []string
	for _, section := range sections {
		for line := range section.FileLines() {
			got = append(got, fmt.Sprintf("%c%d %s", line.Marker, line.Number, line.Text))
		}
	}
	want := []string{" 3 one\n", " 4 \n", "-5 -- a/two", "+5 diff --git a/2 b/2\n", " 0 ours\n", "+1 theirs\n"}
	if !slices.Equal(got, want) || string(sections[0].Hunks[0].Function()) != "int main()" || sections[0].New.ID != "456" {
		t.Errorf("got %q in %+v", got, sections[0])
	}
}

func TestWithoutCR(t *testing.T) {
	for line, want := range map[string]string{"a\r\n": "a\n", "a\rb\n": "a\rb\n", "a\r\r\n": "a\r\n", "a\x1b[41m\r\x1b[m\n": "a\x1b[41m\x1b[m\n"} {
		if got := WithoutCR([]byte(line)); string(got) != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

// A commit message may hold any text, so no input may lose a byte.
func FuzzScanner(f *testing.F) {
	f.Add(twoFiles)
	f.Add("\x1b[1mdiff --git a/f b/f\x1b[m\nBinary files a/f and b/f differ\n@@ -1 +1 @@ f\n-\n+")
	f.Add("diff --git a/f b/f\n@@ -1 +1 @@\n-" + strings.Repeat("long", 40_000) + "\n+\n")
	f.Fuzz(func(t *testing.T, text string) {
		sections, _, all := scan(text)
		if all != text {
			t.Errorf("got %q", all)
		}
		for _, section := range sections {
			section.Excerpts()
			for _, hunk := range section.Hunks {
				if function := hunk.Function(); len(function) > 0 {
					hunk.SetFunction(bytes.ToUpper(function))
				}
			}
		}
	})
}
