//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

// An archiveKind is how to make one kind of archive from a folder, and how to unpack "$1" into the current one.
type archiveKind struct {
	extension string
	pack      func(b *bench, dir, path string) error
	unpack    string
	peers     []string
}

const untar = `tar -xf "$1"`

// avfs is left out for 7z and rar, where it would start another program, and that from the top, for each file.
var archiveKinds = []archiveKind{
	{"zip", packZip, `unzip -q "$1"`, []string{"fuse-zip", "archivemount", "avfs"}},
	{"lzh", packWith(func(files ...archivetest.File) []byte { return archivetest.LZH(2, "lh5", files...) }), `lhasa xq "$1"`, []string{"archivemount", "avfs"}},
	{"tar", packTar, untar, []string{"archivemount", "avfs"}},
	{"tar.gz", packTar, untar, []string{"archivemount", "avfs"}},
	{"tar.bz2", packTar, untar, []string{"archivemount", "avfs"}},
	{"tar.xz", packTar, untar, []string{"archivemount", "avfs"}},
	{"tar.zst", packTar, untar, []string{"archivemount", "avfs"}},
	{"7z", func(b *bench, dir, path string) error { return b.do(dir, "7zz", "a", path, ".") }, `7zz x -bso0 "$1"`, []string{"archivemount"}},
	{"rar", packWith(archivetest.Rar5{Solid: true}.Pack), `bsdtar -xf "$1"`, []string{"archivemount"}},
}

func packTar(b *bench, dir, path string) error {
	return b.do(dir, shell(`tar -caf "$1" --sort=name -- *`, path)...)
}

func packZip(_ *bench, dir, path string) error {
	return writeZip(path, func(w *zip.Writer) error { return w.AddFS(os.DirFS(dir)) })
}

func writeZip(path string, add func(*zip.Writer) error) error {
	return create(path, func(w *bufio.Writer) error {
		archive := zip.NewWriter(w)
		return errors.Join(add(archive), archive.Close())
	})
}

func packWith(pack func(...archivetest.File) []byte) func(*bench, string, string) error {
	return func(_ *bench, dir, path string) error {
		var files []archivetest.File
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			data, err := os.ReadFile(filepath.Join(dir, name))
			files = append(files, archivetest.File{Name: name, Data: data})
			return err
		})
		return errors.Join(err, os.WriteFile(path, pack(files...), 0o600))
	}
}

// archiveRows time mounting and searching each kind, made from t and from file. With the
// small tree all kinds take the same time, that of starting.
func (b *bench) archiveRows(file *text, small, t *tree) []row {
	rows := []row{b.archiveRow(archiveKinds[0], &small.input, small.stored, small.plain)}
	for _, kind := range archiveKinds {
		rows = append(rows, b.archiveRow(kind, &t.input, t.stored, t.plain), b.archiveRow(kind, &file.input, file.stored, file.plain))
	}
	return rows
}

// largeZipRow has only the fastest peer.
func (b *bench) largeZipRow(t *tree) row {
	return b.archiveRow(archiveKind{extension: "zip", pack: packZip, peers: []string{"fuse-zip"}}, &t.input, t.stored, t.plain)
}

func (b *bench) archiveRow(kind archiveKind, of *input, stored, plain func() string) row {
	in := &input{b: b, name: kind.extension + "-" + of.name}
	return of.row(kind.extension+": mount and rg", func() ([]line, error) {
		path := in.path("archive." + kind.extension)
		in.fill = func() error { return kind.pack(b, stored(), path) }
		if err := in.ready(); err != nil {
			return nil, err
		}
		ours := b.mountAndSearch(b.utf8fs(path), ".", noTarget, plain())
		if err := ours.attempt(); err != nil {
			return nil, err
		}
		entrants, patience := []*entrant{ours}, max(leastPatience, patienceFactor*ours.median())
		if kind.unpack != "" {
			entrants = append(entrants, b.unpackAndSearch(kind, path, plain()))
		}
		var tooSlow []string
		for _, name := range kind.peers {
			m, root := b.archivePeer(name, path)
			peer := b.mountAndSearch(m, root, twiceAsFast, stored())
			if slow, err := b.gaveUp(peer, m, patience); err != nil {
				return nil, err
			} else if slow {
				tooSlow = append(tooSlow, name)
			} else {
				entrants = append(entrants, peer)
			}
		}
		lines, err := b.raceFor(archiveTime, entrants...)
		for _, name := range tooSlow {
			l := compare(ours.median(), name, patience, twiceAsFast)
			l.theirs, l.ratio = "over "+l.theirs, "< "+l.ratio
			lines = append(lines, l)
		}
		return lines, err
	})
}

// archivePeer returns another program's mount, and the archive's folder in it.
func (b *bench) archivePeer(name, path string) (m mount, root string) {
	switch name {
	case "avfs": // which shows the whole system
		return b.peer(name, "avfsd"), path + pick(filepath.Ext(path) == ".lzh", "#ulha", "#")
	case "fuse-zip":
		return b.peer(name, name, "-r", path), "."
	}
	return b.peer(name, name, "-o", "readonly", path), "."
}

// mountAndSearch times the mount too, since that is when some read the whole archive.
func (b *bench) mountAndSearch(m mount, root string, t target, reference string) *entrant {
	return &entrant{
		name: m.name, target: t, check: b.like(ripgrep, reference),
		prepare: func() error { return b.clear(m) },
		run: func() ([]byte, error) {
			if err := b.start(m); err != nil {
				return nil, err
			}
			return b.output(m.dir, shell(`cd "./$1"; shift; exec "$@"`, slices.Concat([]string{root}, ripgrep.argv)...)...)
		},
	}
}

// unpackAndSearch runs iconv for each file, as many at a time as there are cores. Line endings are left as they are.
func (b *bench) unpackAndSearch(kind archiveKind, path, plain string) *entrant {
	dir := filepath.Join(b.scratch, "unpacked")
	script := `mkdir stored plain; cd stored; ` + kind.unpack + `; shift
		find . -type d -print0 | (cd ../plain; xargs -0 mkdir -p)
		find . -type f -print0 | xargs -0 -P "$(nproc)" -I{} iconv -f gbk -t utf-8 -o ../plain/{} {}
		cd ../plain; "$@" | tr -d '\r'`
	return &entrant{
		name: "unpack, iconv, rg", target: noSlower, check: b.like(ripgrep, plain),
		prepare: func() error { return errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)) },
		run:     b.command(dir, shell(script, slices.Concat([]string{path}, ripgrep.argv)...)...),
	}
}

const (
	// A peer gets some times as long as utf8fs takes. Some start again from the top of the archive for every read.
	patienceFactor, leastPatience = 4, 500 * time.Millisecond
	// archiveTime is shorter than other rows', as there are so many.
	archiveTime = time.Second
)

// gaveUp gives a peer one run, and cuts its mount off if that takes too long.
func (b *bench) gaveUp(peer *entrant, m mount, patience time.Duration) (bool, error) {
	patient := b.ctx
	limited, cancel := context.WithTimeout(patient, patience)
	defer cancel()
	b.ctx = limited
	err := peer.attempt()
	if b.ctx = patient; limited.Err() == nil {
		return false, err
	}
	b.mounted = slices.DeleteFunc(b.mounted, func(other mount) bool { return other.dir == m.dir })
	_ = b.do("", "fusermount3", "-uz", m.dir) // it may not have got as far as mounting
	return true, patient.Err()
}

// zipListRow times the mount and a listing of a zip whose names are in Shift_JIS.
func (b *bench) zipListRow(entries int) row {
	const name, stored = "報告書の下書き", "\x95\xf1\x8d\x90\x8f\x91\x82\xcc\x89\xba\x8f\x91\x82\xab"
	in := &input{b: b, label: fmt.Sprint(entries, " entries"), name: fmt.Sprint("zip-entries-", entries)}
	in.fill = func() error {
		return writeZip(in.path("archive.zip"), func(w *zip.Writer) (err error) {
			for i := 0; i < entries && err == nil; i++ {
				_, err = w.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(stored, i, ".txt")})
			}
			return err
		})
	}
	return in.row("zip: mount and ls", func() ([]line, error) {
		view := b.utf8fs(in.path("archive.zip"))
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
