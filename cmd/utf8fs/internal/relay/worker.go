package relay

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// Job is a request in the worker.
type Job struct {
	Request
	// Mount is the one that the request came through.
	Mount *mounts.Mount
	// Uncovered leads to its source.
	Uncovered string

	sight    *mounts.Sight
	mayWrite bool
}

// Sees reports whether the client could read at a path from the source's root, which has the view's names.
func (j *Job) Sees(path string) bool {
	visible, _ := j.sight.Of(path)
	return visible
}

// Writes is like [Job.Sees], for writing.
func (j *Job) Writes(path string) bool {
	_, writable := j.sight.Of(path)
	return writable && j.mayWrite
}

// Accept is the worker's side of [Send]. It has run do the job, and tells the client the outcome.
func Accept(granted string, run func(*Job) error) error {
	job, err := newJob(granted)
	if err == nil {
		err = job.takeOver()
	}
	if err == nil {
		err = run(job)
	}
	_, err = unix.Write(statusPipe, []byte{byte(ui.Report(err))})
	return err
}

// takeOver gives this process the client's input and colours, and ends it with the client.
func (j *Job) takeOver() error {
	input, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = feed.Write(j.Input) // the command need not read it all
		_ = feed.Close()
	}()
	go func(client *os.File) {
		_, _ = io.Copy(io.Discard, client)
		_ = unix.Kill(os.Getpid(), unix.SIGTERM)
	}(os.Stdin)
	os.Stdin = input
	ui.SetColour(j.Colour)
	return nil
}

func newJob(granted string) (*Job, error) {
	var g grant
	job := &Job{Uncovered: "/proc/self/fd/4/."}
	if err := json.Unmarshal([]byte(granted), &g); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(os.Stdin).Decode(&job.Request); err != nil {
		return nil, errors.New("the request is incomplete")
	}
	table, err := mounts.List()
	if job.Mount = table.Of(g.Device); job.Mount == nil {
		job.Mount = table.Hidden().Of(g.Device)
	}
	if job.Mount == nil {
		return nil, errors.Join(errors.New("the mount has ended"), err)
	}
	job.mayWrite = g.MayWrite
	job.sight, err = mounts.SightOf(g.Client, g.Device)
	return job, err
}
