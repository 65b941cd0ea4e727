package gitview

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/term"
)

// output is our standard output, or the pager that git would have started there.
type output struct {
	*bufio.Writer
	terminal bool
	pager    *pager
}

// unpaged returns standard output itself.
func unpaged() *output {
	return &output{Writer: bufio.NewWriterSize(os.Stdout, 64<<10), terminal: term.IsTerminal(int(os.Stdout.Fd()))}
}

// paged returns the output of a command that git pages by default.
func (s *session) paged() *output {
	out := unpaged()
	if !out.terminal {
		return out
	}
	if command := s.pagerCommand(); command != "" && command != "cat" {
		out.pager = &pager{command: command}
		out.Reset(out.pager)
	}
	return out
}

func (s *session) pagerCommand() string {
	var ask []string
	switch own := s.line("config", "--get", "pager."+s.subcommand); {
	case hasOption(s.global, "-P --no-pager"):
		return ""
	case listed("false no off 0", strings.ToLower(own)):
		if !hasOption(s.global, "-p --paginate") {
			return ""
		}
	case own != "" && !listed("true yes on 1", strings.ToLower(own)):
		ask = []string{"-c", "core.pager=" + own}
	}
	return s.line(append(ask, "var", "GIT_PAGER")...)
}

// prepare makes a git that writes to a pipe choose colours, decorations and widths as it would for the terminal.
func (o *output) prepare(cmd *exec.Cmd) {
	if !o.terminal {
		return
	}
	cmd.Env = append(cmd.Env, "GIT_PAGER_IN_USE=true")
	if o.pager == nil {
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", "color.pager=true")
	}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 && os.Getenv("COLUMNS") == "" {
		cmd.Env = append(cmd.Env, fmt.Sprint("COLUMNS=", width))
	}
}

// Close returns when the user has left the pager.
func (o *output) Close() error {
	err := o.Flush()
	if o.pager != nil && o.pager.input != nil {
		err = errors.Join(err, o.pager.input.Close())
		_ = o.pager.process.Wait() // git ignores its status too
	}
	return err
}

// print writes all that a command has to say.
func (o *output) print(text []byte) error {
	_, err := o.Write(text)
	return cmp.Or(o.Close(), err)
}

// pager starts with the first output.
type pager struct {
	command string
	process *exec.Cmd
	input   io.WriteCloser
}

func (p *pager) Write(text []byte) (int, error) {
	if p.input == nil {
		p.process = exec.Command("/bin/sh", "-c", p.command)
		p.process.Stdout, p.process.Stderr = os.Stdout, os.Stderr
		p.process.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // git's defaults, and the later one wins
		input, err := p.process.StdinPipe()
		if err == nil {
			err = p.process.Start()
		}
		if err != nil {
			return 0, err
		}
		p.input = input
	}
	return p.input.Write(text)
}
