package gitview

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitpatch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/codec"
)

func routePrompts(c *commandLine) error {
	options, _, _ := c.parse("-m -F -C -c -b -B -s -t --message --file --source")
	if anyListed(options, "-p --patch --interactive") || listed("add stage", c.subcommand) && anyListed(options, "-i -e --edit") {
		return nil
	}
	if c.subcommand == "commit" {
		return errRunsScripts
	}
	return errExact
}

// git's output is our pipe, which is no place for an editor. So its editor is a line of shell that
// asks us, in order with that output, to run the user's, and waits on descriptor 3 for the status.
const (
	editRequest = "\x00edit "
	editCommand = `edit() { printf '\000edit %s\n' "$1"; read -r status <&3; return "$status"; }; edit`
)

// dialogue is one run of git add -p or its like.
type dialogue struct {
	*session
	// file is the one whose hunks are being shown.
	file     string
	statuses io.Writer
}

// prompt decodes the hunks that git asks about. Those that the user edits are encoded again.
func prompt(s *session) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	defer w.Close()
	cmd := s.asTyped()
	cmd.Env, cmd.ExtraFiles = append(cmd.Env, "GIT_EDITOR="+editCommand), []*os.File{r}
	out := unpaged()
	d := &dialogue{session: s, statuses: w}
	return s.filtered(cmd, out, func(in io.Reader, _ io.Writer) error { return d.follow(in, out) })
}

func (d *dialogue) follow(in io.Reader, out *output) error {
	var pending []byte
	for buffer := make([]byte, 64<<10); ; {
		n, err := in.Read(buffer)
		pending = append(pending, buffer[:n]...)
		whole := bytes.LastIndexByte(pending, '\n') + 1
		// A question waits for its answer with no line break, and is never a line of a hunk.
		if rest := gitpatch.Plain(pending[whole:]); err != nil || !inHunk(rest) && bytes.HasSuffix(rest, []byte(" ")) && bytes.ContainsAny(rest, "?>") {
			whole = len(pending)
		}
		for line := range bytes.Lines(pending[:whole]) {
			if err := d.pass(line, out); err != nil {
				return err
			}
		}
		if pending = pending[whole:]; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func inHunk(line []byte) bool { return bytes.IndexByte([]byte(" +-"), gitpatch.Marker(line)) >= 0 }

func (d *dialogue) pass(line []byte, out *output) error {
	line, file, isRequest := bytes.Cut(line, []byte(editRequest))
	if _, err := out.Write(d.decode(line)); err != nil || !isRequest {
		return err
	}
	err := out.Flush()
	_, failed := fmt.Fprintln(d.statuses, ui.Report(d.edit(string(bytes.TrimSuffix(file, []byte("\n"))))))
	return cmp.Or(err, failed)
}

// decode takes the lines of a dialogue in their order.
func (d *dialogue) decode(line []byte) []byte {
	if !inHunk(line) {
		// If the answers come from a pipe, the last question is still on this line.
		if at := bytes.Index(line, []byte("diff --git ")); at >= 0 {
			d.file, _ = gitpatch.PathIn(line[at:])
		}
		return line
	}
	form := codec.Form{Encoding: d.forms.expected(d.file), EOL: codec.CRLF, Mixed: true}
	if !isLegacy(form.Encoding) && !utf8.Valid(line) {
		form.Encoding = d.forms.usualIn(path.Dir(d.file))
	}
	if !isLegacy(form.Encoding) {
		form.Encoding = codec.UTF8
	}
	return decodeLine(d.forms.dress(form), line)
}

func (d *dialogue) runEditor(file string) error {
	editor := d.line("var", "GIT_EDITOR")
	if editor == "" {
		return ui.Errorf("git has no editor").Hintf("set EDITOR")
	}
	cmd := exec.Command("/bin/sh", "-c", editor+` "$@"`, editor, file)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = d.top, os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// edit runs the user's editor: on the text of a hunk or a patch, and on a commit message as it is.
func (d *dialogue) edit(file string) error {
	if file = resolveIn(d.top, file); !listed(".diff .patch", filepath.Ext(file)) {
		return d.runEditor(file)
	}
	given, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	first := d.file
	var text []byte
	// A line that stays, or only gets another marker, keeps its bytes.
	spellings, crlf := map[[2]string][][]byte{}, map[string]bool{}
	for line := range bytes.Lines(given) {
		view := d.decode(line)
		if text = append(text, view...); inHunk(line) {
			key := [2]string{d.file, string(view[1:])}
			spellings[key] = append(spellings[key], line[1:])
			crlf[d.file] = crlf[d.file] || bytes.HasSuffix(line, []byte("\r\n")) && !bytes.HasSuffix(view, []byte("\r\n"))
		}
	}
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return err
	}
	if err := d.runEditor(file); err != nil {
		return err
	}
	if text, err = os.ReadFile(file); err != nil {
		return err
	}
	var stored []byte
	d.file = first
	for line := range bytes.Lines(text) {
		d.decode(line) // for the file that it belongs to
		key := [2]string{d.file, string(line[1:])}
		if known := spellings[key]; inHunk(line) && len(known) > 0 {
			line, spellings[key] = slices.Concat(line[:1], known[0]), known[min(1, len(known)-1):]
		} else if line[0] == '+' {
			if line, err = d.encodeLine(line, crlf[d.file]); err != nil {
				return err
			}
		}
		stored = append(stored, line...)
	}
	return os.WriteFile(file, stored, 0o600)
}

func (d *dialogue) encodeLine(line []byte, crlf bool) ([]byte, error) {
	form := codec.Form{Encoding: d.forms.expected(d.file)}
	if !isLegacy(form.Encoding) {
		form.Encoding = codec.UTF8
	}
	if crlf {
		form.EOL = codec.CRLF
	}
	stored, err := form.Encode(line)
	if bad, ok := errors.AsType[*codec.Error](err); ok {
		return nil, ui.Errorf("%s: %s", d.file, bad.Problem())
	}
	return stored, err
}
