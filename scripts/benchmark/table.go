//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// A line of the table. Its cells are ready to print.
type line struct {
	detail                                    string // added to the row's name
	ours, peer, theirs, ratio, target, result string
	runs                                      int
}

// A target is the greatest ratio of utf8fs's time to a peer's that counts as met.
type target struct {
	ratio float64 // 0: none
}

var (
	noTarget    = target{}
	noSlower    = target{ratio: 1}
	twiceAsFast = target{ratio: 0.5}
)

func compare(ours time.Duration, peer string, theirs time.Duration, t target) line {
	l := rate(float64(ours)/float64(theirs), t)
	l.ours, l.peer, l.theirs = showTime(ours), peer, showTime(theirs)
	return l
}

func rate(ratio float64, t target) line {
	l := line{ratio: fmt.Sprintf("%.2f", ratio)}
	if t != noTarget {
		l.target = fmt.Sprintf("≤ %.2f", t.ratio)
		l.result = verdict(ratio <= t.ratio)
	}
	return l
}

// absolute is a line whose target does not depend on a peer.
func absolute(value, goal string, met bool) line {
	return line{ours: value, target: goal, result: verdict(met)}
}

// memory is the line for a peak in MiB.
func memory(peak, below int) line {
	l := absolute(fmt.Sprint(peak, " MiB"), fmt.Sprint("< ", below, " MiB"), peak < below)
	l.detail = "; peak memory"
	return l
}

func verdict(met bool) string { return pick(met, "met", "**missed**") }

func showTime(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms >= 1000:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case ms >= 1:
		return fmt.Sprintf("%.3g ms", ms)
	default:
		return fmt.Sprintf("%.3g µs", ms*1000)
	}
}

func printHeader(data string) error {
	cpus, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return err
	}
	cpu := runtime.GOARCH
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpus); model != nil {
		cpu = string(model[1])
	}
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	var memory unix.Sysinfo_t
	if err := unix.Sysinfo(&memory); err != nil {
		return err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.ParentsFilter(data))
	if err != nil {
		return err
	}
	disk := &mountinfo.Info{}
	for _, m := range mounts {
		if len(m.Mountpoint) >= len(disk.Mountpoint) {
			disk = m
		}
	}
	fmt.Printf("%s, %d cores, %.0f GiB, %s, Linux %s, %s, uid %d.\n", cpu, runtime.NumCPU(),
		float64(memory.Totalram)*float64(memory.Unit)/(1<<30), disk.FSType,
		unix.ByteSliceToString(system.Release[:]), runtime.Version(), os.Getuid())
	fmt.Println("Times are medians. The ratio is utf8fs's time over the peer's: lower is better.")
	fmt.Printf("bindfs has `-o %s`. The floor answers each request at once, from memory.\n", bindfsOptions)
	return nil
}

func printGroup(name string) {
	fmt.Print("\n### ", name, "\n\n",
		"| work | utf8fs | peer | its time | ratio | target | result | runs |\n",
		"|---|--:|---|--:|--:|---|---|--:|\n")
}

func printLines(name string, lines []line) {
	for _, l := range lines {
		fmt.Printf("| %s%s | %s | %s | %s | %s | %s | %s | %d |\n",
			name, l.detail, l.ours, l.peer, l.theirs, l.ratio, l.target, l.result, max(l.runs, 1))
	}
}
