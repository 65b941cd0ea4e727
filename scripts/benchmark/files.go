//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// savesPerRun is enough saves to time.
const savesPerRun = 100

// emptyMounts mounts utf8fs and bindfs, each on a source of its own.
func (b *bench) emptyMounts() (mounts []mount, sources []string, err error) {
	sources = []string{filepath.Join(b.scratch, "ours"), filepath.Join(b.scratch, "theirs")}
	mounts = []mount{b.utf8fs(sources[0]), b.bindfs(sources[1])}
	return mounts, sources, errors.Join(os.Mkdir(sources[0], 0o700), os.Mkdir(sources[1], 0o700), b.mount(mounts...))
}

func (b *bench) saveRows(t *text) []row {
	inPlace := func(path string, data []byte) error { return os.WriteFile(path, data, 0o644) }
	byRename := func(path string, data []byte) error {
		return errors.Join(inPlace(path+".tmp", data), os.Rename(path+".tmp", path))
	}
	return []row{
		t.row(fmt.Sprint(savesPerRun, " saves in place"), func() ([]line, error) { return b.saves(t, inPlace) }),
		t.row(fmt.Sprint(savesPerRun, " saves by rename"), func() ([]line, error) { return b.saves(t, byRename) }),
	}
}

func (b *bench) saves(t *text, save func(path string, data []byte) error) ([]line, error) {
	stored, err1 := os.ReadFile(filepath.Join(t.stored(), textName))
	plain, err2 := os.ReadFile(filepath.Join(t.plain(), textName))
	mounts, sources, err3 := b.emptyMounts()
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	var entrants []*entrant
	for i, m := range mounts {
		source := filepath.Join(sources[i], textName)
		if err := os.WriteFile(source, stored, 0o644); err != nil {
			return nil, err
		}
		version := 0
		edited := func(data []byte) []byte { return fmt.Appendf(nil, "// version %d\n%s", version, data) }
		entrants = append(entrants, &entrant{
			name: m.name, target: target{ratio: 2}, warm: true,
			run: func() (_ []byte, err error) {
				for n := 0; n < savesPerRun && err == nil; n++ {
					version++
					err = save(filepath.Join(m.dir, textName), edited(pick(i == 0, plain, stored)))
				}
				return nil, err
			},
			check: func([]byte) error {
				got, err := os.ReadFile(source)
				if err == nil && !bytes.Equal(got, edited(stored)) {
					return errors.New("the source does not hold the last save in GBK")
				}
				return err
			},
		})
	}
	return b.race(entrants...)
}

// plainTreeRows work on UTF-8 files, which need no conversion.
func (b *bench) plainTreeRows(t *tree) []row {
	measure := func(work func(view, source string, unpack func() error) entrant) func() ([]line, error) {
		return func() ([]line, error) {
			tarball := filepath.Join(b.scratch, "plain.tar")
			mounts, sources, err := b.emptyMounts()
			if err := errors.Join(err, b.do(t.path(), "tar", "-cf", tarball, "plain")); err != nil {
				return nil, err
			}
			var entrants []*entrant
			for i, m := range mounts {
				e := work(filepath.Join(m.dir, "plain"), filepath.Join(sources[i], "plain"), func() error { return b.do(m.dir, "tar", "-xf", tarball) })
				e.name, e.target = m.name, noSlower
				entrants = append(entrants, &e)
			}
			return b.race(entrants...)
		}
	}
	return []row{
		t.row("unpack plain files", measure(func(view, source string, unpack func() error) entrant {
			return entrant{
				prepare: func() error { return os.RemoveAll(view) },
				run:     func() ([]byte, error) { return nil, unpack() },
				check:   b.succeeds("", "diff", "-rq", t.plain(), source),
			}
		})),
		t.row("read plain files just unpacked", measure(func(view, _ string, unpack func() error) entrant {
			return entrant{
				prepare: func() error { return errors.Join(os.RemoveAll(view), unpack()) },
				run:     b.command(view, grep.argv...),
				check:   b.like(grep, t.plain()),
			}
		})),
		t.row("delete plain files", measure(func(view, source string, unpack func() error) entrant {
			return entrant{prepare: unpack, run: b.command("", "rm", "-r", view), check: b.succeeds("", "test", "!", "-e", source)}
		})),
	}
}

// deleteRow removes converted files, each of which undo can then bring back.
func (b *bench) deleteRow(t *tree) row {
	return t.row("rm -r of converted files", func() ([]line, error) {
		mounts, sources, err := b.emptyMounts()
		if err != nil {
			return nil, err
		}
		var entrants []*entrant
		for i, m := range mounts {
			source := filepath.Join(sources[i], "project")
			entrants = append(entrants, &entrant{
				name: m.name, target: noSlower,
				prepare: func() error {
					return errors.Join(b.do("", "cp", "-r", t.stored(), source), b.mount(m), b.do(m.dir, ripgrep.argv...))
				},
				run: b.command(m.dir, "rm", "-r", "project"), check: b.succeeds("", "test", "!", "-e", source),
			})
		}
		return b.raceFor(agentTime, entrants...)
	})
}

// readText is a fast reader whose output proves what it read.
var readText = []string{"cksum", textName}

// readsText is the check for readText. It takes the sum alone, so that a pipe can be checked too.
func (b *bench) readsText(t *text) func([]byte) error {
	return sameLines(b.command(t.plain(), readText...), func(l string) string {
		var sum, size int64
		_, err := fmt.Sscan(l, &sum, &size)
		return fmt.Sprint(sum, size, err)
	})
}

const iconvCommand = "iconv -f gbk -t utf-8"

// filter writes to /dev/null, its best case. Its output is checked once, outside the timing.
func (b *bench) filter(command string, t *text, goal target) (*entrant, error) {
	convert := command + " " + textName
	sum, err := b.output(t.stored(), shell(convert+" | cksum")...)
	if err != nil {
		return nil, err
	}
	check, argv := b.readsText(t), strings.Fields(convert)
	return &entrant{
		name: argv[0], target: goal,
		run: func() ([]byte, error) {
			cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
			cmd.Dir = t.stored()
			return nil, cmd.Run()
		},
		check: func([]byte) error { return check(sum) },
	}, nil
}

func (b *bench) largeFileRows(t *text) []row {
	return []row{
		t.row("first read of a plain file", func() ([]line, error) {
			if err := b.do(t.plain(), readText...); err != nil { // into the page cache
				return nil, err
			}
			check := b.readsText(t)
			return b.race(b.fresh(b.utf8fs(t.plain()), noTarget, check, readText...), b.fresh(b.bindfs(t.plain()), noSlower, check, readText...))
		}),
		t.row("first read of a GBK file", func() ([]line, error) {
			iconv, err := b.filter(iconvCommand, t, twiceAsFast)
			if err != nil {
				return nil, err
			}
			// What it costs to get the same text through FUSE with nothing to convert.
			floor := b.fresh(b.bindfs(t.plain()), noTarget, b.readsText(t), readText...)
			floor.name += ", UTF-8 copy"
			return b.race(b.fresh(b.utf8fs(t.stored()), noTarget, b.readsText(t), readText...), iconv, floor)
		}),
	}
}
