package gitview

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// scratch is a folder that goes with the command. git can use it as an object store
// on top of the repository's, and keep indexes there.
type scratch struct {
	s   *session
	dir string
	// store is "" until a git has needed it.
	store   string
	objects *objects
	indexes int
}

// otherTempDir is for a sandbox that has closed /tmp.
func otherTempDir(git string, env []string, c *commandLine) string {
	const shared = "/dev/shm"
	if probe, err := os.MkdirTemp(shared, scratchName); err == nil && os.Remove(probe) == nil {
		return shared
	}
	return cmp.Or(c.ask(git, env, "rev-parse", "--absolute-git-dir"), os.TempDir())
}

const scratchName = "utf8fs-git-"

func (s *session) scratchFolder() (*scratch, error) {
	if s.scratch != nil {
		return s.scratch, nil
	}
	dir, err := os.MkdirTemp("", scratchName)
	if err != nil {
		dir, err = os.MkdirTemp(otherTempDir(s.git, s.env, s.commandLine), scratchName)
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, ui.Errorf("no temporary folder can be made: %w", err).Hintf("set TMPDIR to a folder that can be written")
	}
	s.scratch = &scratch{s: s, dir: dir}
	return s.scratch, nil
}

// scratchStore returns the scratch folder with its object store.
func (s *session) scratchStore() (*scratch, error) {
	x, err := s.scratchFolder()
	if err != nil || x.store != "" {
		return x, err
	}
	out, err := s.output(s.atTop("rev-parse", "--git-path", "objects"), nil)
	if err != nil {
		return nil, err
	}
	x.store = filepath.Join(x.dir, "store")
	if err := errors.Join(os.MkdirAll(filepath.Join(x.store, "info"), 0o700), os.Mkdir(filepath.Join(x.store, "pack"), 0o700)); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(x.store, "info", "alternates"), []byte(resolveIn(s.top, string(out))), 0o600); err != nil {
		return nil, err
	}
	x.objects, err = startObjects(x.use(s.here(), ""))
	return x, err
}

func (x *scratch) remove() error {
	if x == nil {
		return nil
	}
	x.objects.close()
	return os.RemoveAll(x.dir)
}

// scratchSettings keep a git that works on a scratch index from touching the repository, or from working for posterity.
const scratchSettings = `core.hooksPath=/dev/null core.fsmonitor= core.splitIndex=false core.sparseCheckout=false index.sparse=false
	core.fsync=none core.compression=0 pack.compression=0 fastimport.unpackLimit=0 core.safecrlf=false`

// use makes cmd write to the scratch store, and use an index there unless that is "".
func (x *scratch) use(cmd *exec.Cmd, index string) *exec.Cmd {
	for setting := range strings.FieldsSeq(scratchSettings) {
		cmd.Args = slices.Insert(cmd.Args, 1+len(x.s.global), "-c", setting)
	}
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+x.store)
	if index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	}
	return cmd
}

// git runs at the top of the work tree.
func (x *scratch) git(index string, input []byte, args ...string) ([]byte, error) {
	return x.s.output(x.use(x.s.atTop(args...), index), input)
}

// newIndex returns the path of an empty index.
func (x *scratch) newIndex() string {
	x.indexes++
	return filepath.Join(x.dir, fmt.Sprint("index-", x.indexes))
}

// An entry is a file in an index.
type entry struct{ mode, id string }

func (e entry) isRegular() bool { return strings.HasPrefix(e.mode, "100") }

// entries are by path. They leave out the files that have a conflict.
type entries map[string]entry

func (x *scratch) indexOf(files entries) (string, error) {
	index, lines := x.newIndex(), []byte{}
	for name, e := range files {
		lines = fmt.Appendf(lines, "%s %s\t%s\x00", e.mode, e.id, name)
	}
	_, err := x.git(index, lines, "update-index", "-z", "--index-info")
	return index, err
}

func (x *scratch) treeOf(files entries) (string, error) {
	index, err := x.indexOf(files)
	if err != nil {
		return "", err
	}
	id, err := x.git(index, nil, "write-tree", "--missing-ok")
	return string(bytes.TrimSpace(id)), err
}

// list returns what an index holds, or the repository's if it is "".
func (x *scratch) list(index string) (entries, error) {
	return x.listed(x.s.atTop("ls-files", "--stage", "-z"), index)
}

func (x *scratch) listed(lsFiles *exec.Cmd, index string) (entries, error) {
	if index != "" {
		x.use(lsFiles, index)
	}
	out, err := x.s.output(lsFiles, nil)
	files := entries{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[2] == "0" {
			files[name] = entry{fields[0], fields[1]}
		}
	}
	return files, err
}

// replace gives files the contents that are yielded for their paths.
func (x *scratch) replace(files entries, contents iter.Seq2[string, []byte]) error {
	cmd := x.use(x.s.atTop("fast-import", "--quiet", "--depth=0"), "")
	var ids, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &ids, &complaints
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	var names []string
	input := bufio.NewWriterSize(pipe, 64<<10)
	for name, content := range contents {
		names = append(names, name)
		fmt.Fprintf(input, "blob\nmark :1\ndata %d\n%s\nget-mark :1\n", len(content), content)
	}
	err = errors.Join(input.Flush(), pipe.Close(), cmd.Wait())
	written := strings.Fields(ids.String())
	if err != nil || len(written) != len(names) {
		return ui.Errorf("git cannot write to %s: %s", x.dir, bytes.TrimSpace(complaints.Bytes()))
	}
	for i, name := range names {
		files[name] = entry{files[name].mode, written[i]}
	}
	return nil
}

// showViews gives the files the contents that view makes of theirs.
func (x *scratch) showViews(files entries, view func(name string, stored []byte) ([]byte, error)) (failure error) {
	err := x.replace(files, func(yield func(string, []byte) bool) {
		for name, e := range files {
			if !e.isRegular() {
				continue
			}
			var text []byte
			stored, err := x.objects.blob(e.id)
			if errors.Is(err, errNoBlob) {
				continue
			} else if err == nil {
				text, err = view(name, stored)
			}
			if failure = err; err != nil || !bytes.Equal(text, stored) && !yield(name, text) {
				return
			}
		}
	})
	return errors.Join(failure, err)
}
