package mounts

import (
	"bytes"
	"cmp"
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
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// ServeCommand is the hidden command that calls [Request.ServeDetached].
const ServeCommand = "serve"

// server is a live mount.
type server interface {
	ReadOnly() bool
	Wait()
	End()
	Unmount() error
}

// Commands runs commands for the processes in a mount. Its methods serve those of [control.Host].
type Commands interface {
	Named(name string)
	Start(device Device, client int, request string) error
}

// readyMark ends the output of a server whose mount is ready. No message holds it.
const readyMark = "\x00"

// Start serves the mount from a new process, and returns when it is ready.
// Until then, what the server has to say is passed on.
func (r *Request) Start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server := exec.Command(self, slices.Concat([]string{ServeCommand}, config.Args(r.Options), r.flags(), []string{r.Source, r.Dir})...)
	if r.Space.File != nil {
		server.ExtraFiles = []*os.File{r.Space.File}
	}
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
		r.ended = make(chan struct{})
		go func() {
			_ = server.Wait() // what it has to say is in its output file
			close(r.ended)
		}()
		return nil
	}
	if err := server.Wait(); len(output) == 0 {
		return ui.Errorf("the server ended before the mount was ready: %w", err)
	}
	return ui.Exit(ui.Failed)
}

func (r *Request) flags() (flags []string) {
	if r.Space.File != nil {
		flags = append(flags, "--space=3")
	}
	if r.Project != "" {
		flags = append(flags, "--project="+r.Project)
	}
	if r.Leased {
		flags = append(flags, "--leased")
	}
	return flags
}

// awaitEnd gives the server that was started a moment to notice that its mount is gone, and to store what is pending.
func (r *Request) awaitEnd() {
	select {
	case <-r.ended:
	case <-time.After(2 * time.Second): // a sandbox that is left has a copy of the mount
	}
}

// ServeDetached is the other side of [Request.Start].
func (r *Request) ServeDetached() error {
	if r.Space.File != nil {
		unix.CloseOnExec(int(r.Space.Fd()))
	}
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
	table, _ := List() // with no table, the mount fails too
	ui.Report(table.Repair(r.Options.Config))
	server, err := r.mount(echo)
	if err != nil {
		return err
	}
	state := records.OpenState(r.Options.StateDir)
	if !server.ReadOnly() {
		ui.Report(checkState(state))
	}
	ready()
	go state.Tidy()
	end := func() error {
		if r.Space.File == nil && deviceAt(r.Dir) == *r.device.Load() {
			return server.Unmount()
		}
		server.End()
		return nil
	}
	if r.Leased {
		go func() { ui.Report((&lease{dir: r.Dir}).outlive(end)) }()
	}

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
			if err := end(); err != nil {
				ui.Say("cannot unmount %s: %v", r.Dir, err)
			}
		}
	}
}

// mount returns when programs can see the mount.
func (r *Request) mount(echo func(records.Entry)) (_ server, err error) {
	host := control.Host{Echo: echo, Named: r.Commands.Named, Command: func(pid int, request string) error {
		if device := r.device.Load(); device != nil {
			return r.Commands.Start(*device, pid, request)
		}
		return unix.EAGAIN
	}}
	if r.Space.File == nil {
		return r.mountFor(host)
	}
	worktrees := newFollower(r)
	host.Named = func(name string) {
		r.Commands.Named(name)
		worktrees.named(name)
	}
	scratch, err := runtimeDir()
	if err == nil {
		host.Point, err = os.MkdirTemp(scratch, "")
	}
	if err != nil {
		return nil, err
	}
	served, err := r.mountFor(host)
	if err != nil {
		return nil, errors.Join(err, os.Remove(host.Point))
	}
	if err := r.handOver(host.Point); err != nil {
		served.End()
		return nil, ui.Errorf("cannot show %s at its own path: %w", r.Source, err).Hintf("mount it elsewhere: utf8fs run --at DIR -- CMD")
	}
	worktrees.start()
	return served, nil
}

func (r *Request) mountFor(host control.Host) (server, error) {
	served, err := mount(r.Source, r.Dir, r.Options, host)
	if err == nil {
		r.device.Store(new(deviceAt(cmp.Or(host.Point, r.Dir))))
		return served, nil
	}
	failure := ui.Errorf("cannot mount %s: %s", r.Source, strings.TrimSpace(strings.TrimPrefix(err.Error(), "open "+r.Source+": ")))
	if source.IsLocked(err) {
		failure.Hint = config.PasswordHint
	}
	if errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "fusermount") {
		failure.Hint = deniedHint(os.DirFS("/"))
	}
	return nil, failure
}

func checkState(state *records.State) error {
	if err := state.CheckWritable(); err != nil {
		return ui.Errorf("the state folder cannot be written, so saves of converted files will be refused, with no log and no undo: %w", err).
			Hintf("set XDG_STATE_HOME to a folder of your own, or mount with --read-only")
	}
	return nil
}

// deviceAt identifies the utf8fs mount on dir. It is zero if there is none.
func deviceAt(dir string) (device Device) {
	table, _ := List()
	if m := table.At(dir); m != nil {
		device = m.Device
	}
	return device
}
