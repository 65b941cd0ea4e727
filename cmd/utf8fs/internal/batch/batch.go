// Package batch changes many files in two steps. Every file is read and checked
// before any is written, since a file's form can depend on its neighbours.
package batch

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// memoryBudget bounds the results that are held from the first step to the
// second. The others are worked out again.
const memoryBudget = 128 << 20

// Input is a text file as it was found.
type Input struct {
	*workspace.File
	Record *records.Record
	Stored []byte
}

// Result is a file's new content.
type Result struct {
	Data []byte
	Form codec.Form
	// Log is written once the file is stored.
	Log []records.Entry
}

// An Edit returns a file's new content, or nil to leave it alone, and what the
// command wants to report of it. It is called from several goroutines, and may
// be called twice for one file.
type Edit[T any] func(in *Input) (*Result, T, error)

// Change is a file that is to be rewritten.
type Change[T any] struct {
	File   *workspace.File
	Report T

	record *records.Record
	held   *held
}

// held is the content before and after a change.
type held struct {
	*Result
	old []byte
}

// Plan is what an edit would do.
type Plan[T any] struct {
	// Changes are in the order of the walk. After a write, they are those that stand.
	Changes []*Change[T]
	// Failures are about the files that cannot be changed.
	Failures []error

	workspace *workspace.Workspace
	edit      Edit[T]
	refusals  []refusal
}

type refusal struct {
	tree  *workspace.Tree
	entry records.Entry
}

// Prepare runs edit on the text files at and below args that keep accepts, and
// writes nothing. A file with several names counts once.
func Prepare[T any](w *workspace.Workspace, args []string, keep func(*workspace.File) bool, edit Edit[T]) *Plan[T] {
	p := &Plan[T]{workspace: w, edit: edit}
	files, err := workspace.Collect(args, w.OpenToChange, workspace.Walk{Skip: records.Dependency})
	if err != nil {
		p.Failures = append(p.Failures, err)
	}
	changes, errs := make([]*Change[T], len(files)), make([]error, len(files))
	var memory atomic.Int64
	workspace.Parallel("checking", len(files), func(i int) {
		if keep == nil || keep(&files[i]) {
			changes[i], errs[i] = p.check(&files[i], &memory)
		}
	})
	seen := map[records.ID]bool{}
	for i, c := range changes {
		switch {
		case errs[i] != nil:
			p.fail(&files[i], errs[i])
		case c != nil && !seen[c.record.Version.ID]:
			seen[c.record.Version.ID], p.Changes = true, append(p.Changes, c)
		}
	}
	return p
}

func (p *Plan[T]) check(f *workspace.File, memory *atomic.Int64) (*Change[T], error) {
	r, stored, err := f.Tree().Load(f.Path)
	switch {
	case err != nil:
		return nil, err
	case r.Binary() && f.Named():
		return nil, errors.New("it is a binary file")
	case r.Binary():
		return nil, nil
	}
	result, report, err := p.edit(&Input{f, r, stored})
	if err != nil || result == nil {
		return nil, err
	}
	if err := f.Tree().CheckRewrite(f.Path); err != nil {
		return nil, err
	}
	c := &Change[T]{File: f, Report: report, record: r}
	const entrySize = 400
	if memory.Add(int64(len(stored)+cap(result.Data)+entrySize*len(result.Log))) <= memoryBudget {
		c.held = &held{result, stored}
	}
	return c, nil
}

func (p *Plan[T]) fail(f *workspace.File, err error) {
	r, ok := errors.AsType[*records.RefusalError](err)
	if !ok {
		p.Failures = append(p.Failures, ui.At(f.Shown(), err))
		return
	}
	logged, shown := r.Entry, *r
	logged.Path, logged.Stored, logged.Program, shown.Path = f.View(), f.Path, program, f.Shown()
	p.refusals, p.Failures = append(p.refusals, refusal{f.Tree(), logged}), append(p.Failures, &shown)
}

// program is how the log names the author of a command's changes.
const program = "utf8fs"

// Err joins the failures.
func (p *Plan[T]) Err() error { return errors.Join(p.Failures...) }

// StoreEach stores every change that it can.
func (p *Plan[T]) StoreEach() {
	p.store(false)
	p.finish()
}

// StoreAll stores every change, or none.
func (p *Plan[T]) StoreAll() {
	if len(p.Failures) > 0 {
		p.Changes = nil
	} else if p.store(true); len(p.Failures) > 0 {
		p.rollBack()
	}
	p.finish()
}

// store stops between files when it is interrupted, or, with stopAtFailure, when one fails.
func (p *Plan[T]) store(stopAtFailure bool) {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer stop()
	var failed atomic.Bool
	planned := p.Changes
	stored, errs := make([]bool, len(planned)), make([]error, len(planned))
	workspace.Parallel("writing", len(planned), func(i int) {
		if ctx.Err() != nil || stopAtFailure && failed.Load() {
			return
		}
		if stored[i], errs[i] = p.storeOne(planned[i]); errs[i] != nil {
			failed.Store(true)
		}
	})
	p.Changes = nil
	for i, c := range planned {
		if errs[i] != nil {
			p.fail(c.File, records.Explain(errs[i], "", c.File.Arg(), c.record.Form, nil))
		}
		if stored[i] {
			p.Changes = append(p.Changes, c)
		}
	}
	if ctx.Err() != nil && len(p.Changes) < len(planned) {
		p.Failures = append(p.Failures, errors.New("interrupted"))
	}
}

func (p *Plan[T]) storeOne(c *Change[T]) (stored bool, err error) {
	h, t, path := c.held, c.File.Tree(), c.File.Path
	if h == nil {
		h = &held{}
		if h.old, err = t.Reread(path, c.record); err != nil {
			return false, err
		}
		if h.Result, _, err = p.edit(&Input{c.File, c.record, h.old}); err != nil || h.Result == nil {
			return false, err
		}
	}
	if err := t.Store(path, c.record, h.Data, h.Form); err != nil {
		return false, err
	}
	for i := range h.Log {
		h.Log[i].Path, h.Log[i].Stored, h.Log[i].Program = c.File.View(), path, program
	}
	if len(h.Log) > 0 {
		ui.Report(t.Log.Write(h.Log...)) // the change stands without it
	}
	return true, t.MovePin(path, c.record.Form.Encoding, h.Form.Encoding)
}

// rollBack leaves in Changes those that it could not take back.
func (p *Plan[T]) rollBack() {
	stored := p.Changes
	p.Changes = nil
	for _, c := range stored {
		if err := c.takeBack(); err != nil {
			p.Changes = append(p.Changes, c)
			p.Failures = append(p.Failures, fmt.Errorf("%s is changed, and could not be restored: %w", c.File.Shown(), err))
		}
	}
}

func (c *Change[T]) takeBack() error {
	if c.held == nil {
		_, err := c.File.Tree().Undo(c.File.Path)
		return err
	}
	var before codec.Form
	if c.record.Saved {
		before = c.record.Form
	}
	return c.File.Tree().PutBack(c.File.Path, c.held.Data, c.held.old, before)
}

func (p *Plan[T]) finish() {
	for _, r := range p.refusals {
		if err := r.tree.Log.Write(r.entry); err != nil {
			p.Failures = append(p.Failures, err)
			break
		}
	}
	if err := p.workspace.SyncAll(); err != nil {
		p.Failures = append(p.Failures, err)
	}
}
