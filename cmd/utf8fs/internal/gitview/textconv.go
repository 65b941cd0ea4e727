package gitview

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// Textconv writes one side of a diff as text. git runs it at the top of the
// work tree, and hands it either a stored path from there or a temp file with a
// blob's bytes and its base name.
func Textconv(w *workspace.Workspace, name string, out io.Writer) error {
	f, file := formsHere(w), name
	if filepath.IsLocal(name) {
		file = filepath.Join(f.place().Real, name)
	}
	data, err := os.ReadFile(file)
	// git applies textconv to a --binary diff too, which is meant for git apply.
	if git := callingGit(); err == nil && !git.has(exactOptions) {
		data, err = f.textOf(name, data, git.subcommand == "diff")
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

func formsHere(w *workspace.Workspace) *forms {
	top, _ := mounts.Resolve(".") // git has just been there
	return newForms(w, top)
}

// callingGit returns the command line of the git that has started us.
func callingGit() *commandLine {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid())) // without it, there are no options
	return parseCommandLine(strings.Split(string(line), "\x00")[1:])
}

// textOf can end the text with a line that names its form, if the present file has another: git would see no difference.
func (f *forms) textOf(name string, stored []byte, namesForm bool) ([]byte, error) {
	if text, ok := f.document(name, stored); ok {
		return text, nil
	}
	if detect.Examine(stored).MayBeText() {
		names := []string{name}
		if !filepath.IsLocal(name) {
			names = f.namesakes(baseNameOf(name))
		}
		r, present, err := f.recordAmong(names, stored)
		if err != nil {
			return nil, err
		}
		if namesForm && present != nil && changesForm(&side{stored: stored, form: r.Form, isText: !r.Binary()}, present) {
			return fmt.Appendf(r.Form.Decode(stored), "[utf8fs: stored as %s, and now as %s]\n", r.Form, present.form), nil
		}
		if !r.Binary() {
			return r.Form.Decode(stored), nil
		}
	}
	if !gitsetup.LooksBinary(stored) { // git would itself show it as text, as it does PostScript
		return stored, nil
	}
	return fmt.Appendf(nil, "Binary file, %d bytes, xxh3 %016x\n", len(stored), xxh3.Hash(stored)), nil
}

// baseNameOf takes the temp file of a blob: git-blob-XXXXXX/NAME, or XXXXXX_NAME in older gits.
func baseNameOf(temp string) string {
	const random = len("XXXXXX")
	dir, name := filepath.Split(temp)
	if !strings.HasPrefix(filepath.Base(dir), "git-blob-") && strings.IndexByte(name, '_') == random {
		return name[random+1:]
	}
	return name
}

// namesakes returns the paths that a blob with this base name may have had. There is always one.
func (f *forms) namesakes(base string) []string {
	cmd := exec.Command("git", "-c", "core.fsmonitor=", "ls-files", "-z", "--", ":(glob)**/"+gitsetup.EscapeGlob(base))
	cmd.Dir = f.place().Real
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasSuffix(name, "_PATHSPECS") || name == "GIT_DIR" || name == "GIT_WORK_TREE"
	})
	listed, _ := cmd.Output() // then the folder is not known
	if len(listed) == 0 {
		return []string{base}
	}
	return strings.Split(string(bytes.TrimSuffix(listed, []byte{0})), "\x00")
}
