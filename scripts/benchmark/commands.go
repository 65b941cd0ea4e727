//go:build linux

package main

import (
	"errors"
	"path/filepath"
	"time"
)

// decodeRow has a target if limit is not 0.
func (b *bench) decodeRow(file *text, limit time.Duration) row {
	return file.row("decode", func() ([]line, error) {
		decode, err1 := b.filter("utf8fs decode", file, noTarget)
		iconv, err2 := b.filter(iconvCommand, file, noTarget)
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		return b.within(limit, decode, iconv)
	})
}

// commandRows time the commands: scan on t, and those that write on edited.
func (b *bench) commandRows(t, edited *tree) []row {
	return []row{
		t.row("scan", func() ([]line, error) {
			return b.race(&entrant{
				name:  "utf8fs",
				run:   b.command("", "utf8fs", "scan", "--json", t.stored()),
				check: counts(`"encoding":"gbk"`, t.files),
			})
		}),
		edited.row("replace", func() ([]line, error) {
			// Putting the word back must give the bytes that were there.
			check := shell(`! grep -rq TODO . || exit; find . -type f -exec env LC_ALL=C sed -i s/DONE/TODO/ {} +; diff -rq . "$1"`, edited.stored())
			return b.edit(edited, check, "replace", "TODO", "DONE", ".")
		}),
		edited.row("convert", func() ([]line, error) {
			return b.edit(edited, []string{"diff", "-rq", ".", edited.plain()}, "convert", "--to", "utf-8", "--eol", "lf", ".")
		}),
	}
}

// edit times a command on a new copy of t.
func (b *bench) edit(t *tree, check []string, args ...string) ([]line, error) {
	dir := filepath.Join(b.scratch, "copy")
	return b.race(&entrant{
		name:    "utf8fs",
		prepare: func() error { return b.do("", shell(`rm -rf "$2"; cp -r "$1" "$2"; sync -f "$2"`, t.stored(), dir)...) },
		run:     b.command(dir, append([]string{"utf8fs"}, args...)...),
		check:   b.succeeds(dir, check...),
	})
}
