//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	shelfSize         = 2_000
	shelfMemoryTarget = 300 // MiB
)

// shelfRow searches archives of every kind in turn, each made from one folder of t.
func (b *bench) shelfRow(t *tree) row {
	in := &input{b: b, label: fmt.Sprint(shelfSize, " archives of ", filesPerFolder, " files"), name: fmt.Sprint("shelf-", shelfSize)}
	copies := shelfSize * filesPerFolder / t.files
	in.fill = func() error {
		err := errors.Join(t.ready(), os.MkdirAll(in.path("shelf", "row1"), 0o700))
		folders, _ := filepath.Glob(filepath.Join(t.stored(), "*", "*")) // fails only for a bad pattern
		for i := 0; i < len(folders) && err == nil; i++ {
			kind := archiveKinds[i%len(archiveKinds)]
			err = kind.pack(b, folders[i], in.path("shelf", "row1", fmt.Sprint("box", i, ".", kind.extension)))
		}
		return errors.Join(err, b.do(in.path("shelf"), shell(`for i in $(seq 2 "$1"); do cp -r row1 "row$i"; done`, fmt.Sprint(copies))...))
	}
	return in.row("shelf: first rg", func() ([]line, error) {
		if err := t.ready(); err != nil {
			return nil, err
		}
		once, err := b.output(t.plain(), ripgrep.argv...)
		if err != nil {
			return nil, err
		}
		view := b.foreground(in.path("shelf"), "--archives")
		lines, err := b.race(b.fresh(view, noTarget, counts(".d/", copies*bytes.Count(once, []byte("\n"))), ripgrep.argv...))
		if err != nil {
			return nil, err
		}
		peak, err := peakMiB(b.proc(view))
		return append(lines, memory(peak, shelfMemoryTarget)), err
	})
}
