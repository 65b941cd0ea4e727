package gitview

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

// session is one command line in a work tree that a mount shows.
type session struct {
	*commandLine
	git string
	// env is without our textconv.
	env, withTextconv []string
	// top is the real path of the work tree, and prefix leads from there to the command's folder.
	top, prefix string
	mount       *mounts.Mount
	forms       *forms
	signals     child.Signals

	// These are made at first use.
	objects *objects
	scratch *scratch
}

// openSession returns nil if the command is not about a work tree in a mount.
func openSession(git string, env []string, c *commandLine) *session {
	s := &session{commandLine: c, git: git, env: gitsetup.WithoutTextconv(env), withTextconv: env}
	dir, err := mounts.Resolve(c.dir)
	if err != nil {
		return nil
	}
	w, err := workspace.New(&config.Flags{})
	if err != nil {
		return nil
	}
	s.mount = w.Mounts.Containing(dir)
	s.top = s.findTop(dir)
	// The mount may show only a part of the work tree.
	if s.mount = cmp.Or(w.Mounts.Containing(s.top), s.mount); s.mount == nil || s.top == "" {
		return nil
	}
	if s.prefix, _ = filepath.Rel(s.top, dir); !filepath.IsLocal(s.prefix) {
		s.prefix = "."
	}
	s.forms = newForms(w, s.top)
	return s
}

// findTop asks git only where it must, since starting git is much of a small command's time.
func (s *session) findTop(dir string) string {
	named := hasOption(s.global, "--git-dir --work-tree --bare") || os.Getenv("GIT_DIR")+os.Getenv("GIT_WORK_TREE") != ""
	if !named && s.mount == nil {
		return ""
	}
	for ; !named && dir != "/" && records.Within(dir, s.mount.Dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	gitDir, top, _ := strings.Cut(s.line("rev-parse", "--absolute-git-dir", "--show-toplevel"), "\n")
	if named && top != "" { // they must hold from the top too
		s.global = append(s.global, "--git-dir="+gitDir, "--work-tree="+top)
	}
	return top
}

// startedByBuild reports whether the program that runs git gets the stored bytes, and so expects them of git too.
func (s *session) startedByBuild() bool {
	answer, err := s.mount.Ask(control.XattrParent)
	return err == nil && answer.Gets == "stored"
}

// errBrokenPipe is the status of a git whose reader has gone.
const errBrokenPipe = ui.Exit(128 + int(syscall.SIGPIPE))

func (s *session) run(handle handler) error {
	s.signals = child.CatchSignals()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or it would end us before the scratch folder is gone
	err := handle(s)
	s.objects.close()
	ui.Report(s.scratch.remove())
	s.signals.Release()
	select {
	case received := <-s.signals: // it came while no git ran, and must not be lost by handing over
		number, _ := received.(syscall.Signal)
		return ui.Exit(128 + int(number))
	default:
	}
	if errors.Is(err, syscall.EPIPE) {
		return errBrokenPipe
	}
	return err
}

// here returns git in the command's folder, with the user's global options.
func (s *session) here(args ...string) *exec.Cmd {
	cmd := exec.Command(s.git, slices.Concat(s.global, args)...)
	cmd.Args[0], cmd.Dir, cmd.Env = "git", s.dir, slices.Clone(s.env)
	return cmd
}

// atTop is like here, at the top of the work tree.
func (s *session) atTop(args ...string) *exec.Cmd {
	cmd := s.here(args...)
	cmd.Dir = s.top
	return cmd
}

// asTyped returns the user's command, after any further global options.
func (s *session) asTyped(global ...string) *exec.Cmd {
	return s.here(slices.Concat(global, []string{s.subcommand}, s.args)...)
}

// inOurPlace runs cmd with those of our streams that it has no other for, and returns its status.
func (s *session) inOurPlace(cmd *exec.Cmd) error {
	if cmd.Stdin == nil {
		cmd.Stdin = os.Stdin
	}
	if cmd.Stdout == nil {
		cmd.Stdout = os.Stdout
	}
	cmd.Stderr = os.Stderr
	return s.signals.Run(cmd)
}

// gitError is the failure of a git that was run for its output.
type gitError struct {
	message []byte
	status  ui.Exit
}

func (e *gitError) Error() string { return string(bytes.TrimSpace(e.message)) }

// output runs cmd on input.
func (s *session) output(cmd *exec.Cmd, input []byte) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	err := s.signals.Run(cmd)
	// git dies with 128, and gives 129 for wrong usage. More is a signal.
	if status, ok := errors.AsType[ui.Exit](err); ok && status <= 129 {
		err = &gitError{stderr.Bytes(), status}
	}
	return stdout.Bytes(), err
}

// line is the output of a git that prints one line, or "" if it fails.
func (s *session) line(args ...string) string { return s.ask(s.git, s.env, args...) }

func isGitError(err error) bool {
	_, is := errors.AsType[*gitError](err)
	return is
}

// inGitsWords passes a failure of git on as git would have given it.
func inGitsWords(err error) error {
	if failure, ok := errors.AsType[*gitError](err); ok {
		_, _ = os.Stderr.Write(failure.message) // there is nowhere else to say it
		return failure.status
	}
	return err
}

// A filter converts what git prints.
type filter func(in io.Reader, out io.Writer) error

// filtered runs cmd, with its output going through convert to out, which it closes.
func (s *session) filtered(cmd *exec.Cmd, out *output, convert filter) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	converted := make(chan error)
	go func() {
		err := convert(flushingReader{r, out}, out)
		converted <- errors.Join(err, r.Close())
	}()
	cmd.Stdout = w
	out.prepare(cmd)
	status := s.inOurPlace(cmd)
	if err := errors.Join(w.Close(), <-converted, out.Close()); err != nil {
		return err
	}
	return status
}

// flushingReader passes on what has been converted before it waits for more.
type flushingReader struct {
	io.Reader
	out *output
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
