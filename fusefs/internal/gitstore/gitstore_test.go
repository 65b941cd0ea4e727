package gitstore

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repository runs a script in a new one that has staged some files, and returns its .git and what it printed.
func repository(t testing.TB, format, script string) (gitDir, printed string) {
	t.Helper()
	cmd := exec.Command("bash", "-ec", `git init -q --object-format=`+format+`; long=$(printf %0200d 0); mkdir -p d/$long
		for name in a ab d/$long/x d/y 'with space' $'\xb2\xe2'; do echo "$name" > "$name"; done; git add .; `+script)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return filepath.Join(cmd.Dir, ".git"), string(out)
}

func read(t testing.TB, names ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(names...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var indexVersions = map[byte]string{2: ":", 3: "touch new; git add -N new", 4: "touch new; git add -N new; git update-index --index-version 4"}

func TestIndexAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for version, script := range indexVersions {
			gitDir, listing := repository(t, format, script+"; git ls-files -sz")
			want := Index{}
			for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
				fields, name, _ := strings.Cut(entry, "\t")
				want[name] = strings.Fields(fields)[1]
			}
			data := read(t, gitDir, "index")
			if got, err := ParseIndex(data); data[7] != version || !maps.Equal(got, want) {
				t.Errorf("%s, version %d: got %q, %v, want %q", format, data[7], got, err, want)
			}
			if _, err := ParseIndex(data[:len(data)/2]); err == nil {
				t.Errorf("%s, version %d: half of it passes for an index", format, version)
			}
		}
	}
}

func TestReadBlob(t *testing.T) {
	gitDir, printed := repository(t, "sha1", "git rev-parse :d/y; git write-tree")
	object := func(id string) *bytes.Reader { return bytes.NewReader(read(t, gitDir, "objects", id[:2], id[2:])) }
	ids := strings.Fields(printed)
	if content, ok := ReadBlob(object(ids[0])); !ok || string(content) != "d/y\n" {
		t.Errorf("the blob reads %q, %t", content, ok)
	}
	if _, ok := ReadBlob(object(ids[1])); ok {
		t.Error("a tree passes for a blob")
	}
	if _, ok := ReadBlob(strings.NewReader("blob 1\x00a")); ok {
		t.Error("what is not compressed passes for a blob")
	}
}

func FuzzParseIndex(f *testing.F) {
	for _, script := range indexVersions {
		gitDir, _ := repository(f, "sha1", script)
		f.Add(read(f, gitDir, "index"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		index, _ := ParseIndex(data)
		for name, object := range index {
			if len(object) != 40 && len(object) != 64 || strings.Contains(name, "\x00") {
				t.Errorf("the entry %q has the object %q", name, object)
			}
		}
	})
}

func FuzzReadBlob(f *testing.F) {
	gitDir, id := repository(f, "sha1", "git rev-parse :a")
	f.Add(read(f, gitDir, "objects", id[:2], strings.TrimSpace(id[2:])))
	f.Fuzz(func(t *testing.T, data []byte) {
		if content, ok := ReadBlob(bytes.NewReader(data)); len(content) > maxBlob || !ok && content != nil {
			t.Errorf("got %d bytes, %t", len(content), ok)
		}
	})
}
