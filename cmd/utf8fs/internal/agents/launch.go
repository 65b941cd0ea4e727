package agents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/records"
)

// Project is what an agent is told about.
type Project struct {
	// Source is its real path, and Shown where the agent sees it.
	Source, Shown string
	// Folder is for the files that the agent is given. It is in no place that a sandbox could write to.
	Folder string
	// Log is the file that gets the refusals.
	Log            string
	Fold, ReadOnly bool
	// Encodings returns the names of those that its files have, the commonest first.
	Encodings func() []string
}

// launch is an agent's command line while it is being set up.
type launch struct {
	*child.Job
	*Project
	// self is our executable.
	self  string
	lines string
}

// Brief sets the job up if it starts a known agent. After an error the job can still be run,
// with less. done removes what only this run needs.
func Brief(job *child.Job, p *Project) (done func(), err error) {
	done = func() {}
	a := find(job.Args[0])
	if a == nil {
		return done, nil
	}
	self, err := os.Executable()
	if err != nil {
		return done, err
	}
	l := &launch{Job: job, Project: p, self: self, lines: lines(p, commandName(self))}
	if err = l.attempt(a.brief); a.hook == nil {
		return done, err
	}
	bookmark, failure := newBookmark(p)
	if failure != nil {
		return done, errors.Join(err, failure)
	}
	l.setenv(bookmarkVariable, bookmark)
	return func() { _ = os.Remove(bookmark) }, errors.Join(err, l.attempt(a.hook))
}

// attempt leaves the user's arguments as they were if a step fails.
func (l *launch) attempt(step func(*launch) error) error {
	before := l.Args
	l.Args = slices.Clone(before)
	err := step(l)
	if err != nil {
		l.Args = before
	}
	return err
}

// commandName returns how a shell can start the executable.
func commandName(self string) string {
	if found, err := exec.LookPath("utf8fs"); err == nil {
		if found, _ = filepath.EvalSymlinks(found); found == self {
			return "utf8fs"
		}
	}
	return records.ShellWord(self)
}

func (l *launch) hookCommand() string { return shellescape.Quote(l.self) + " " + HookCommand }

// write puts a file in the project's folder, and returns its path.
func (l *launch) write(name string, content []byte) (string, error) {
	path := filepath.Join(l.Folder, name)
	return path, replaceFile(path, content)
}

// replaceFile never lets another run's agent read half of the file.
func replaceFile(path string, content []byte) error {
	temp, err := records.OpenPrivate(fmt.Sprint(path, ".", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return os.Rename(temp.Name(), path)
}

func (l *launch) setenv(name, value string) { l.Env = append(l.Env, name+"="+value) }

func (l *launch) getenv(name string) string {
	for _, variable := range slices.Backward(l.Env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

func (l *launch) insert(at int, args ...string) { l.Args = slices.Insert(l.Args, at, args...) }

// flagsEnd returns the index after the last argument that may be a flag.
func (l *launch) flagsEnd() int {
	if dash := slices.Index(l.Args, "--"); dash > 0 {
		return dash
	}
	return len(l.Args)
}

// A use is a flag and its value, in the arguments from start up to end.
type use struct {
	value      string
	start, end int
}

func (l *launch) uses(names ...string) (found []use) {
	for i := 1; i < l.flagsEnd(); i++ {
		for _, name := range names {
			switch rest, ok := strings.CutPrefix(l.Args[i], name); {
			case !ok:
			case rest == "" && i+1 < len(l.Args):
				found = append(found, use{l.Args[i+1], i, i + 2})
			case rest != "" && (rest[0] == '=' || !strings.HasPrefix(name, "--")):
				found = append(found, use{strings.TrimPrefix(rest, "="), i, i + 1})
			}
		}
	}
	return found
}

// take removes a flag from the arguments, and returns its last value.
func (l *launch) take(name string) (value string) {
	for _, use := range slices.Backward(l.uses(name)) {
		value, l.Args = cmp.Or(value, use.value), slices.Delete(l.Args, use.start, min(use.end, len(l.Args)))
	}
	return value
}

func paragraphs(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}
