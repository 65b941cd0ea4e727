//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// An agentShell stays open and runs one command after another, as an agent's does.
type agentShell struct {
	process  *exec.Cmd
	commands io.WriteCloser
	statuses *bufio.Reader
	output   string // the file that holds the last command's
}

// startShell starts one in dir, through a program such as "utf8fs run SOURCE --" if one is
// given, and returns once it is ready. It ends with the row at the latest.
func (b *bench) startShell(dir string, through ...string) (*agentShell, error) {
	output, err := os.CreateTemp(b.scratch, "output")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	const script = `echo 0; while read -r command; do eval "$command" >"$0" </dev/null; echo $?; done`
	argv := slices.Concat(through, []string{"bash", "-c", script, output.Name()})
	s := &agentShell{process: exec.Command(argv[0], argv[1:]...), output: output.Name()}
	s.process.Dir, s.process.Stderr = dir, os.Stderr
	commands, err1 := s.process.StdinPipe()
	statuses, err2 := s.process.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	s.commands, s.statuses, b.shells = commands, bufio.NewReader(statuses), append(b.shells, s)
	return s, s.await(argv)
}

func (s *agentShell) await(argv []string) error {
	if status, err := s.statuses.ReadString('\n'); status != "0\n" {
		return errors.Join(fmt.Errorf("%s: exit status %s", strings.Join(argv, " "), strings.TrimSpace(status)), err)
	}
	return nil
}

// command returns an entrant's run function.
func (s *agentShell) command(argv ...string) func() ([]byte, error) {
	return func() ([]byte, error) {
		if _, err := fmt.Fprintln(s.commands, shellescape.QuoteCommand(argv)); err != nil {
			return nil, err
		}
		if err := s.await(argv); err != nil {
			return nil, err
		}
		return os.ReadFile(s.output)
	}
}

func (b *bench) endShells() (err error) {
	for _, s := range b.shells {
		err = errors.Join(err, s.commands.Close(), s.process.Wait())
	}
	b.shells = nil
	return err
}
