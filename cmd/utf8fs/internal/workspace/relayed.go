package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/relay"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

// client is the process that this one works for, if it is a mount's worker.
var client *relay.Job

// WorkFor confines every workspace of this process to what the job's client could reach.
func WorkFor(job *relay.Job) {
	client = job
	workingDir = func() string { return job.WorkDir }
}

// Everything returns the place that a command with no path is about.
func (w *Workspace) Everything() Place {
	if client != nil {
		return w.locateForClient(".")
	}
	return Place{Real: "/"}
}

// Relay has a mount's server run this process's command line, if the paths lead into a mount whose source
// or state cannot be used from here. With no paths, the current folder's mount stands in for a state folder
// that cannot. It returns [relay.ErrDeclined] if the command is to run here.
func Relay(paths []string, changes, readsInput bool) error {
	table, err := mounts.List()
	if err != nil || client != nil {
		return relay.ErrDeclined
	}
	request := relay.Request{
		Args: os.Args[1:], WorkDir: workingDir(), Colour: ui.Colourful(), Paths: map[string]relay.Path{}, ReadsInput: readsInput,
	}
	if len(paths) == 0 {
		here, _ := mounts.Resolve(".")
		if m := table.Containing(here); m != nil && !reachesState(m) {
			request.Paths["."] = relay.Path{Stored: "."}
			return relay.Send(m.Dir, &request, []string{here})
		}
		return relay.ErrDeclined
	}
	var through *mounts.Mount
	var changed []string
	for _, arg := range paths {
		path, missing := mounts.Resolve(arg)
		m := table.Containing(path)
		if m == nil || arg == "" || through != nil && m.Device != through.Device {
			return relay.ErrDeclined
		}
		errno, _ := errors.AsType[syscall.Errno](missing)
		through, request.Paths[arg] = m, relay.Path{Stored: relative(m.Source, m.Stored(path)), Missing: errno}
		if changes {
			changed = append(changed, folderOf(path))
		}
	}
	if through.Dead() || reachesSource(through) && reachesState(through) {
		return relay.ErrDeclined
	}
	return relay.Send(folderOf(through.Dir), &request, changed)
}

func reachesSource(m *mounts.Mount) bool {
	info, err := os.Stat(m.Source)
	return !m.Covers() && err == nil && (!info.IsDir() || unix.Access(m.Source, unix.W_OK) == nil)
}

// reachesState counts a state folder that is not there yet as ours, unless the server would have made it.
func reachesState(m *mounts.Mount) bool {
	status, err := m.Status()
	if err != nil {
		return true
	}
	err = unix.Access(status.Options.StateDir, unix.W_OK)
	return err == nil || errors.Is(err, fs.ErrNotExist) && status.Options.ReadOnly
}

// locateForClient takes the client's word for what an argument means, within the source.
func (w *Workspace) locateForClient(arg string) Place {
	m := client.Mount
	p := Place{Arg: arg, Real: m.Source, Root: m.Source, Through: m, Live: m}
	claimed, known := client.Paths[arg]
	if p.status, p.missing = m.Status(); p.missing != nil {
		return p
	}
	if !known || !filepath.IsLocal(claimed.Stored) {
		p.missing = unix.EINVAL
		return p
	}
	if p.Real = filepath.Join(m.Source, claimed.Stored); claimed.Missing != 0 {
		p.missing = claimed.Missing
	}
	return p
}

// withinReach returns the error that the client would meet at a stored path of the tree.
func (t *Tree) withinReach(path string, toWrite bool) error {
	switch {
	case client == nil || t.Root == nil:
		return nil
	case !client.Sees(t.View(path)):
		return unix.EACCES
	case toWrite && !client.Writes(t.View(path)):
		return unix.EROFS
	}
	return nil
}

// CheckRecords returns an error unless the client may change the pins and the history at a path, or of everything for "".
func (w *Workspace) CheckRecords(arg string) error {
	p := w.Everything()
	if arg != "" {
		p = w.Locate(arg)
	}
	t, err := w.Tree(&p)
	if err != nil {
		return err
	}
	// A mount that is read-only anyway does not show what the sandbox would allow.
	if err := t.withinReach(p.Path(), !t.Options.ReadOnly); err != nil {
		return ui.At(p.Arg, err)
	}
	return nil
}

// mayEnter reports whether the file at a real path may be opened by that path, as an archive is.
func mayEnter(file string) bool {
	if client == nil {
		return true
	}
	resolved, _ := mounts.Resolve(file)
	return resolved == file && client.Sees(relative(client.Mount.Source, file))
}

// checkUncovered refuses a place at or below which a mount covers its source: there this process would change the view.
func (t *Target) checkUncovered(table mounts.Table) error {
	for _, m := range table {
		if client == nil && m.Covers() && (m == t.Through || records.Within(m.Dir, t.Real)) {
			return ui.Errorf("%s: a mount covers %s, and only its server can change that", t.Arg, m.Dir).
				Hintf("as the user who mounted it, give the paths in that mount a command of their own")
		}
	}
	return nil
}
