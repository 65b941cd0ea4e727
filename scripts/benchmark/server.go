//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readyTarget  = 50 * time.Millisecond
	memoryTarget = 200 // MiB
	idleTime     = 3 * time.Second
)

func (b *bench) listingRow(t *tree) row {
	return t.row("ls and find without sizes", func() ([]line, error) { return b.listWithoutReading(t) })
}

func (b *bench) mountReady(t *tree) ([]line, error) {
	view := b.utf8fs(t.repo())
	return b.within(readyTarget, &entrant{
		name:    view.name,
		prepare: func() error { return b.clear(view) },
		run:     func() ([]byte, error) { return nil, b.start(view) },
		check:   b.succeeds(view.dir, "test", "-f", ".git/HEAD"),
	})
}

// listWithoutReading has inotify report every read of a file in the source.
func (b *bench) listWithoutReading(t *tree) ([]line, error) {
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(watch)
	err = filepath.WalkDir(t.stored(), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_, err = unix.InotifyAddWatch(watch, path, unix.IN_ACCESS)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	list := shell(`ls -R; find . -name '*.c'`)
	if err := b.fresh(b.utf8fs(t.stored()), noTarget, sameLines(b.command(t.plain(), list...), nil), list...).attempt(); err != nil {
		return nil, err
	}
	time.Sleep(pause) // for reads in the background
	reads, err := fileReads(watch)
	return []line{absolute(fmt.Sprint(reads, " reads"), "none", reads == 0)}, err
}

// fileReads counts the queued events that are not about folders. An overflow counts as one.
func fileReads(watch int) (reads int, err error) {
	buf := make([]byte, 1<<20)
	for {
		n, err := unix.Read(watch, buf)
		if err != nil {
			return reads, pick(errors.Is(err, unix.EAGAIN), nil, err)
		}
		for events := buf[:n]; len(events) > 0; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&events[0]))
			if event.Mask&unix.IN_ISDIR == 0 {
				reads++
			}
			events = events[unix.SizeofInotifyEvent+event.Len:]
		}
	}
}

// serverCost searches both stored copies of t in one mount, then leaves the server alone.
func (b *bench) serverCost(t *tree) ([]line, error) {
	view := b.foreground(t.sources())
	if err := b.mount(view); err != nil {
		return nil, err
	}
	check := b.like(ripgrep, t.plain())
	for _, dir := range []string{t.stored(), t.repo()} {
		search := entrant{run: b.command(filepath.Join(view.dir, filepath.Base(dir)), ripgrep.argv...), check: check}
		if err := search.attempt(); err != nil {
			return nil, err
		}
	}
	proc := b.proc(view)
	time.Sleep(idleTime)
	before, err1 := cpuTicks(proc)
	time.Sleep(idleTime)
	after, err2 := cpuTicks(proc)
	peak, err3 := peakMiB(proc)

	idle := absolute(fmt.Sprint(after-before, " ticks"), "none", after == before)
	idle.detail = fmt.Sprint("; CPU in ", idleTime, " idle")
	return []line{memory(peak, memoryTarget), idle}, errors.Join(err1, err2, err3)
}

// cpuTicks adds utime and stime, fields 14 and 15 of stat in proc(5).
func cpuTicks(proc string) (int, error) {
	stat, err := os.ReadFile(proc + "/stat")
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat))
	user, err1 := strconv.Atoi(fields[13])
	system, err2 := strconv.Atoi(fields[14])
	return user + system, errors.Join(err1, err2)
}

func peakMiB(proc string) (int, error) {
	status, err := os.ReadFile(proc + "/status")
	if err != nil {
		return 0, err
	}
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if peak == nil {
		return 0, errors.New("the server has exited")
	}
	kib, err := strconv.Atoi(string(peak[1]))
	return kib >> 10, err
}
