//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zip"
)

// commandRows time the commands: those that read on t and file, those that write on edited.
func (b *bench) commandRows(t *tree, file *text, edited *tree) []row {
	return []row{
		t.row("scan", func() ([]line, error) {
			return b.race(&entrant{
				name: "utf8fs", warm: true,
				run:   b.command("", "utf8fs", "scan", "--json", t.stored()),
				check: counts(`"encoding":"gbk"`, t.files),
			})
		}),
		file.row("decode", func() ([]line, error) {
			decode, err1 := b.filter("utf8fs decode", file, noTarget)
			iconv, err2 := b.filter(iconvCommand, file, noTarget)
			if err := errors.Join(err1, err2); err != nil {
				return nil, err
			}
			return b.race(decode, iconv)
		}),
		edited.row("replace", func() ([]line, error) {
			// Putting the word back must give the bytes that were there.
			check := shell(`! grep -rq TODO . || exit; find . -type f -exec env LC_ALL=C sed -i s/DONE/TODO/ {} +; diff -rq . "$1"`, edited.stored())
			return b.edit(edited, check, "replace", "TODO", "DONE", ".")
		}),
		edited.row("convert", func() ([]line, error) {
			return b.edit(edited, []string{"diff", "-rq", ".", edited.plain()}, "convert", "--to", "utf-8", "--eol", "lf", ".")
		}),
		t.row("zip: first rg", func() ([]line, error) {
			return b.readZip(&t.input, t.stored(), b.like(ripgrep, t.plain()), ripgrep.argv)
		}),
		file.row("zip: first read", func() ([]line, error) {
			return b.readZip(&file.input, file.stored(), b.readsText(file), readText)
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

func (b *bench) generatedZip(label, name string, add func(*zip.Writer) error) (in *input, path func() string) {
	in = &input{b: b, label: label, name: "zip-" + name}
	path = func() string { return in.path("archive.zip") }
	in.fill = func() error {
		return create(path(), func(w *bufio.Writer) error {
			archive := zip.NewWriter(w)
			return errors.Join(add(archive), archive.Close())
		})
	}
	return in, path
}

// readZip times a command in a new mount of dir, zipped.
func (b *bench) readZip(of *input, dir string, check func([]byte) error, argv []string) ([]line, error) {
	in, path := b.generatedZip(of.label, of.name, func(w *zip.Writer) error { return w.AddFS(os.DirFS(dir)) })
	if err := in.ready(); err != nil {
		return nil, err
	}
	return b.race(b.fresh(b.utf8fs(path()), noTarget, check, argv...))
}

// zipListRow times the mount and a listing of a zip whose names are in Shift_JIS.
func (b *bench) zipListRow(entries int) row {
	const name, stored = "報告書の下書き", "\x95\xf1\x8d\x90\x8f\x91\x82\xcc\x89\xba\x8f\x91\x82\xab"
	in, path := b.generatedZip(fmt.Sprint(entries, " entries"), fmt.Sprint("entries-", entries), func(w *zip.Writer) (err error) {
		for i := 0; i < entries && err == nil; i++ {
			_, err = w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(stored, i, ".txt")})
		}
		return err
	})
	return in.row("zip: mount and ls", func() ([]line, error) {
		view := b.utf8fs(path())
		return b.race(&entrant{
			name:    view.name,
			prepare: func() error { return b.clear(view) },
			run: func() ([]byte, error) {
				if err := b.start(view); err != nil {
					return nil, err
				}
				return b.output(view.dir, "ls")
			},
			check: counts(name, entries),
		})
	})
}
