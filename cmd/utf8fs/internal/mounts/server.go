package mounts

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// ServeCommand is the hidden command that calls [Request.ServeDetached].
const ServeCommand = "serve"

// readyMark ends the output of a server whose mount is ready. No message holds it.
const readyMark = "\x00"

// Start serves the mount from a new process, and returns when it is ready.
// Until then, what the server has to say is passed on.
func (r *Request) Start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server := exec.Command(self, slices.Concat([]string{ServeCommand}, config.Args(r.Options), []string{r.Source, r.Dir})...)
	server.Dir, server.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	// Arguments and variables can be read in /proc.
	server.Stdin = strings.NewReader(strings.Join(r.Options.Passwords, "\x00"))
	pipe, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	output, _ := io.ReadAll(pipe) // without the mark, it is a failure anyway
	output, ready := bytes.CutSuffix(output, []byte(readyMark))
	_, _ = os.Stderr.Write(output)
	if ready {
		go server.Wait() //nolint:errcheck // only so that no zombie stays while run goes on
		return nil
	}
	if err := server.Wait(); len(output) == 0 {
		return ui.Errorf("the server ended before the mount was ready: %w", err)
	}
	return ui.Exit(ui.Failed)
}

// ServeDetached is the other side of [Request.Start].
func (r *Request) ServeDetached() error {
	closeInherited()
	passwords, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	r.Options.Passwords = strings.FieldsFunc(string(passwords), func(r rune) bool { return r == 0 })
	return r.Serve(nil, func() {
		output, err := openOutput(r.Options.StateDir)
		if err != nil {
			ui.Say("a crash of the server will leave no trace: %v", err)
			output = os.Stdout // which is /dev/null
		}
		_, _ = os.Stderr.WriteString(readyMark)
		_ = unix.Dup2(int(output.Fd()), unix.Stderr) // both are open
	})
}

// OutputPath returns the file that gets what detached servers print, such as a panic.
func OutputPath(stateDir string) string { return filepath.Join(stateDir, "server.log") }

func openOutput(stateDir string) (*os.File, error) {
	const largest = 1 << 20
	flag := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(OutputPath(stateDir)); err == nil && info.Size() > largest {
		flag |= os.O_TRUNC
	}
	return records.OpenPrivate(OutputPath(stateDir), flag)
}

// closeInherited lets go of the pipes and locks that a shell or make left open,
// whose other ends would wait for the server. Go's own are all close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}

// Serve mounts, calls ready, and returns when the mount is gone and all is
// stored. INT, TERM and HUP unmount. echo, if set, gets each log entry.
func (r *Request) Serve(echo func(records.Entry), ready func()) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM)
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(signals, unix.SIGHUP)
	}
	// A reader of the messages that goes away must not take the mount along.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)

	paceCollector()
	ui.Report(source.Repair(r.Options.Config))
	server, err := mount(r.Source, r.Dir, r.Options, control.Host{Echo: echo})
	if err != nil {
		failure := ui.Errorf("cannot mount %s: %s", r.Source, strings.TrimSpace(strings.TrimPrefix(err.Error(), "open "+r.Source+": ")))
		if source.IsLocked(err) {
			failure.Hint = config.PasswordHint
		}
		if errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "fusermount") {
			failure.Hint = "mounting needs a setuid fusermount3, or root; a container needs: --device /dev/fuse --cap-add SYS_ADMIN"
		}
		return failure
	}
	state := records.OpenState(r.Options.StateDir)
	if !server.ReadOnly() {
		ui.Report(checkState(state))
	}
	own := deviceAt(r.Dir)
	ready()
	go state.Tidy()

	gone := make(chan struct{})
	go func() {
		server.Wait()
		close(gone)
	}()
	for {
		select {
		case <-gone:
			return nil
		case <-signals:
			if deviceAt(r.Dir) != own {
				server.End()
			} else if err := server.Unmount(); err != nil {
				ui.Say("cannot unmount %s: %v", r.Dir, err)
			}
		}
	}
}

func checkState(state *records.State) error {
	if err := state.CheckWritable(); err != nil {
		return ui.Errorf("the state folder cannot be written, so saves of converted files will be refused, with no log and no undo: %w", err).
			Hintf("set XDG_STATE_HOME to a folder of your own, or mount with --read-only")
	}
	return nil
}

// deviceAt identifies the utf8fs mount on dir. It is zero if there is none.
func deviceAt(dir string) (device [2]int) {
	table, _ := List()
	if m := table.At(dir); m != nil {
		device = m.device
	}
	return device
}
