//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// A mount is a source seen through one file system, at a folder that is its own.
type mount struct {
	name string
	dir  string
	argv []string
}

func (b *bench) utf8fs(source string, flags ...string) mount {
	dir := filepath.Join(b.scratch, "utf8fs")
	return mount{"utf8fs", dir, append([]string{"utf8fs", "mount", source, dir}, flags...)}
}

func (b *bench) bindfs(source string) mount {
	dir := filepath.Join(b.scratch, "bindfs")
	return mount{"bindfs", dir, []string{"bindfs", "--no-allow-other", source, dir}}
}

// convmvfs converts names alone. Here it is given none to convert.
func (b *bench) convmvfs(source string) mount {
	dir := filepath.Join(b.scratch, "convmvfs")
	return mount{"convmvfs", dir, []string{"convmvfs", dir, "-o", "srcdir=" + source + ",icharset=latin1,ocharset=latin1"}}
}

// clear makes m's folder ready for a first mount: nothing is mounted, and nothing cached.
func (b *bench) clear(m mount) error {
	if err := b.unmount(m); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(b.scratch, ".cache")), os.MkdirAll(m.dir, 0o700))
}

func (b *bench) start(m mount) error {
	err := b.do("", m.argv...)
	if err == nil {
		b.mounted = append(b.mounted, m)
	}
	return err
}

// mount mounts each afresh.
func (b *bench) mount(mounts ...mount) error {
	for _, m := range mounts {
		if err := b.clear(m); err != nil {
			return err
		}
		if err := b.start(m); err != nil {
			return err
		}
	}
	return nil
}

// fresh returns an entrant that runs a command in a mount made for each run.
func (b *bench) fresh(m mount, t target, check func([]byte) error, argv ...string) *entrant {
	return &entrant{name: m.name, target: t, prepare: func() error { return b.mount(m) }, run: b.command(m.dir, argv...), check: check}
}

func (b *bench) unmount(m mount) error {
	i := slices.IndexFunc(b.mounted, func(other mount) bool { return other.dir == m.dir })
	if i < 0 {
		return nil
	}
	uninterrupted := bench{ctx: context.WithoutCancel(b.ctx)}
	err := uninterrupted.do("", pick(m.name == "utf8fs", []string{"utf8fs", "unmount", m.dir}, []string{"fusermount3", "-u", m.dir})...)
	if err != nil {
		// Nobody could reach a mount left in our private namespace.
		return errors.Join(err, uninterrupted.do("", "fusermount3", "-uz", m.dir))
	}
	b.mounted = slices.Delete(b.mounted, i, i+1)
	return nil
}

func (b *bench) unmountAll() (err error) {
	for _, m := range slices.Clone(b.mounted) {
		err = errors.Join(err, b.unmount(m))
	}
	return err
}
