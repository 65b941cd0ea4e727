package gitdiff

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// namesakesAsked bounds the files that are compared with a blob.
const namesakesAsked = 16

// Textconv writes one side of a diff as text. git runs it at the top of the
// work tree, and hands it either a stored path from there or a temp file with a
// blob's bytes and its base name.
//
// Both sides are decoded here, from their stored bytes, so that a line which is
// the same in both reads the same in both.
func Textconv(w *workspace.Workspace, name string, out io.Writer) error {
	top := w.Locate(".")
	tree, err := w.Tree(&top)
	if err != nil {
		return err
	}
	inTree := filepath.IsLocal(name)
	file := name
	if inTree {
		file = filepath.Join(top.Real, name)
	}
	stored, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	evidence := detect.Examine(stored)
	if evidence.Binary() {
		return writeBinary(out, stored)
	}
	enc := detect.Decide(evidence, detect.Hints{}).Encoding
	if !evidence.ASCII() && !evidence.Form(enc).BOM {
		paths := []string{path.Join(top.Path(), name)}
		if !inTree {
			paths = namesakes(&top, filepath.Base(name))
		}
		if enc, err = encodingAt(tree, paths, stored, evidence); err != nil {
			return err
		}
	}
	form := evidence.Form(enc)
	if tree.Options.KeepEOL {
		form.EOL = codec.Keep
	}
	if !tree.Options.KeepDeclarations {
		form.Syntax = codec.SyntaxOf(name, stored)
	}
	_, err = out.Write(form.Decode(stored))
	return err
}

// writeBinary gives git a line that differs when the bytes do. A file that git
// would itself show as text, such as PostScript, goes as it is.
func writeBinary(out io.Writer, stored []byte) (err error) {
	if bytes.IndexByte(stored[:min(len(stored), gitLooksAt)], 0) < 0 {
		_, err = out.Write(stored)
	} else {
		_, err = fmt.Fprintf(out, "Binary file, %d bytes, xxh3 %016x\n", len(stored), xxh3.Hash(stored))
	}
	return err
}

// namesakes returns the paths in the source that a blob may have had. There is always one.
func namesakes(top *workspace.Place, base string) []string {
	var paths []string
	for _, name := range trackedAs(top.Real, base) {
		paths = append(paths, path.Join(top.Path(), name))
	}
	if len(paths) == 0 {
		return []string{path.Join(top.Path(), base)}
	}
	return paths
}

func trackedAs(dir, base string) []string {
	// It runs in the source, where a git costs the mount nothing.
	cmd := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", ":(glob)**/"+escapeGlob(base))
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasSuffix(name, "_PATHSPECS") || name == "GIT_DIR" || name == "GIT_WORK_TREE"
	})
	listed, _ := cmd.Output() // then the folder is not known
	return strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
}

// encodingAt returns the encoding of content that is or was at one of paths.
func encodingAt(tree *workspace.Tree, paths []string, stored []byte, evidence detect.Evidence) (*codec.Encoding, error) {
	// The file that shares most with the blob is taken for its present version.
	likeliest, best := paths[0], -1
	var present *records.Record
	for _, name := range paths[:min(len(paths), namesakesAsked)] {
		r, now, err := tree.Load(name)
		if err != nil || r.Binary() {
			continue
		}
		if bytes.Equal(now, stored) {
			return r.Form.Encoding, nil
		}
		if shared := sharedLines(now, stored); shared > best {
			likeliest, present, best = name, r, shared
		}
	}
	if best > 0 && (present.Undecided() || !evidence.Contradicts(present.Form.Encoding)) {
		return present.Form.Encoding, nil
	}
	r, err := tree.Forms.Lookup(likeliest, records.Version{Size: int64(len(stored))}, bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	if r.Undecided() && present != nil && present.Form.Encoding != codec.ASCII && evidence.Fits(present.Form.Encoding) {
		return present.Form.Encoding, nil
	}
	return r.Form.Encoding, nil
}

// sharedLines counts the lines beyond ASCII that a and b have in common.
func sharedLines(a, b []byte) (n int) {
	lines := map[uint64]bool{}
	for line := range bytes.Lines(a) {
		if !source.ASCII(string(line)) {
			lines[xxh3.Hash(bytes.TrimRight(line, "\r\n"))] = true
		}
	}
	for line := range bytes.Lines(b) {
		if lines[xxh3.Hash(bytes.TrimRight(line, "\r\n"))] {
			n++
		}
	}
	return n
}
