package mounts

import (
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/private"
)

// Venue is a way of giving one command a mount.
type Venue interface {
	Mount() error
	// Path is where this process reaches a mount that it has made, or "".
	Path() string
	// Run is as [child.Signals.Run].
	Run(child.Signals, child.Job) error
	// Close returns once the mount has ended, unless other processes still use it.
	Close() error
}

// Private covers the source for the command alone. It fails where namespaces are not allowed.
func (r *Request) Private() (Venue, error) {
	space, err := private.Open()
	return &privateVenue{Space: space, request: r}, err
}

type privateVenue struct {
	*private.Space
	request *Request
}

func (v *privateVenue) Mount() error { return v.request.startIn(v.Link) }

func (v *privateVenue) Path() string { return v.Root() + v.request.Dir }

func (v *privateVenue) Close() error {
	if v.Space.Close(); v.request.ended != nil && !v.Inhabited() {
		v.request.awaitEnd()
	}
	return nil
}

// Shared mounts where everyone sees it, or joins the runs that have. With strict, they must have the same options.
func (r *Request) Shared(strict bool) Venue { return &sharedVenue{request: r, strict: strict} }

type sharedVenue struct {
	here
	request *Request
	strict  bool
	lease   *lease
}

func (v *sharedVenue) Mount() (err error) {
	v.lease, err = v.request.lease(v.strict)
	return err
}

func (v *sharedVenue) Path() string { return v.request.Dir }

func (v *sharedVenue) Close() error {
	if v.lease == nil {
		return nil
	}
	return v.lease.release()
}

// Existing uses a mount that covers the source already.
func (r *Request) Existing(m *Mount, strict bool) Venue {
	return &existingVenue{request: r, mount: m, strict: strict}
}

type existingVenue struct {
	here
	request *Request
	mount   *Mount
	strict  bool
}

func (v *existingVenue) Mount() error { return v.request.join(v.mount, v.strict) }

func (*existingVenue) Path() string { return "" }

func (*existingVenue) Close() error { return nil }

// here runs a command in our own namespace.
type here struct{}

func (here) Run(signals child.Signals, job child.Job) error { return signals.Run(job.Command()) }
