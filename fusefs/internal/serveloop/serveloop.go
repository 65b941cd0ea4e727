//go:build linux

// Package serveloop reads the kernel's requests and has them answered.
//
// Most of a request's cost is waking threads. go-fuse's own loop keeps several
// asleep on the device, and the kernel wakes them in turn. Here one worker
// listens, stays awake briefly for the next request, and calls in others only
// when requests are slow. go-fuse still mounts and parses. With its own loop, a
// warm grep -r takes 1.75 times as long.
package serveloop

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// spinTime is about twice what a sleep and a wake-up cost.
	spinTime = 80 * time.Microsecond
	// slowRequest is the mean time above which waiting requests are worth another worker.
	slowRequest = 30 * time.Microsecond
	// patrolTick bounds how long requests wait behind one that blocks.
	patrolTick  = time.Millisecond
	patrolTicks = 20
	maxParked   = 8
)

// Loop serves one mount.
type Loop struct {
	kernel   *fuse.Server // it owns fd
	fd       int
	protocol *fuse.ProtocolServer
	cores    int32
	maxWrite int

	listening, patrolling atomic.Bool
	busy, parked          atomic.Int32
	meanCost              atomic.Int64
	wake                  chan struct{}
	ended                 chan struct{}
	end                   sync.Once
}

// mounting keeps two mounts from mistaking each other's device.
var mounting sync.Mutex

// ErrNoDevice comes with a mount that has been made and cannot be served.
var ErrNoDevice = errors.New("cannot find the FUSE device in /proc/self/fd; is /proc mounted?")

// Mount mounts fs on dir. Requests wait until [Loop.Serve] is called.
func Mount(fs fuse.RawFileSystem, dir string, options *fuse.MountOptions) (*Loop, error) {
	mounting.Lock()
	defer mounting.Unlock()
	before := fuseDevices()
	kernel, err := fuse.NewServer(fs, dir, options)
	if err != nil {
		return nil, err
	}
	opened := slices.DeleteFunc(fuseDevices(), func(fd int) bool { return slices.Contains(before, fd) })
	if len(opened) != 1 || unix.SetNonblock(opened[0], true) != nil {
		return nil, ErrNoDevice
	}
	unix.CloseOnExec(opened[0]) // go-fuse leaves it open when root mounts, and a child would keep a dead mount waiting
	l := &Loop{
		kernel: kernel, fd: opened[0], protocol: fuse.NewProtocolServer(fs, options), maxWrite: options.MaxWrite,
		cores: int32(runtime.GOMAXPROCS(0)), wake: make(chan struct{}), ended: make(chan struct{}),
	}
	// The parser must know what was agreed in INIT.
	const opInit = 26
	agreed := kernel.KernelSettings()
	agreed.InHeader = fuse.InHeader{Opcode: opInit, Length: uint32(unsafe.Sizeof(*agreed))}
	l.protocol.HandleRequest([][]byte{unsafe.Slice((*byte)(unsafe.Pointer(agreed)), agreed.Length)}, [][]byte{make([]byte, 4096)})
	return l, nil
}

// Serve returns when the mount is gone.
func (l *Loop) Serve() {
	// With no processor to spare, the runtime would take one away from each
	// thread that waits in a system call, and hand it back microseconds later.
	runtime.GOMAXPROCS(int(l.cores) + 4)
	go l.work()
	<-l.ended
}

func fuseDevices() (list []int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		var st unix.Stat_t
		if fd, err := strconv.Atoi(entry.Name()); err == nil && unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFCHR && st.Rdev == unix.Mkdev(10, 229) {
			list = append(list, fd)
		}
	}
	return list
}

func (l *Loop) work() {
	// Most of these pages are never touched. On the Go heap they would count as in use.
	size := l.maxWrite + 8192
	memory, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return // the patrol will try again
	}
	defer unix.Munmap(memory) //nolint:errcheck // it fails only for memory that is not mapped
	in, out := [][]byte{memory[:size:size]}, [][]byte{memory[size:]}
	for {
		length, ok := l.next(in[0][:cap(in[0])])
		if !ok {
			return
		}
		in[0] = in[0][:length]
		mean := l.meanCost.Load()
		if l.busy.Add(1) < l.cores && mean > int64(slowRequest) && !l.listening.Load() && l.poll(0) {
			l.recruit()
		}
		if !l.patrolling.Load() && l.patrolling.CompareAndSwap(false, true) {
			go l.patrol()
		}
		start := time.Now()
		l.answer(in, out)
		l.meanCost.Store(mean + (int64(min(time.Since(start), patrolTick))-mean)/16)
		l.busy.Add(-1)
	}
}

func (l *Loop) answer(in, out [][]byte) {
	// A write fails only if the request was interrupted or the mount is gone.
	if size, _ := l.protocol.HandleRequest(in, out); size > 0 {
		_, _ = unix.Write(l.fd, out[0][:size])
	}
}

// next waits for a request. It reports false if this worker is to end.
func (l *Loop) next(buf []byte) (int, bool) {
	for {
		size, err := unix.Read(l.fd, buf)
		if errors.Is(err, unix.EAGAIN) && l.listening.CompareAndSwap(false, true) {
			size, err = l.listen(buf)
			l.listening.Store(false)
		}
		switch {
		case err == nil:
			return size, true
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ENOENT): // the request was withdrawn
		case !errors.Is(err, unix.EAGAIN):
			l.end.Do(func() { close(l.ended) })
			return 0, false
		case !l.park():
			return 0, false
		}
	}
}

func (l *Loop) listen(buf []byte) (int, error) {
	for start := time.Now(); ; {
		if l.cores > 1 && time.Since(start) < spinTime {
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the caller may be waiting for this core
		} else {
			l.poll(-1)
		}
		if size, err := unix.Read(l.fd, buf); !errors.Is(err, unix.EAGAIN) {
			return size, err
		}
	}
}

// poll reports whether a request is waiting.
func (l *Loop) poll(milliseconds int) bool {
	device := [1]unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
	n, _ := unix.Poll(device[:], milliseconds)
	return n > 0
}

func (l *Loop) park() bool {
	defer l.parked.Add(-1)
	if l.parked.Add(1) > maxParked {
		return false
	}
	select {
	case <-l.wake:
		return true
	case <-l.ended:
		return false
	}
}

func (l *Loop) recruit() {
	select {
	case l.wake <- struct{}{}:
	default:
		go l.work()
	}
}

// patrol sees to it that someone listens while the workers are held up. It runs
// only while there are requests, so that an idle mount uses no processor.
func (l *Loop) patrol() {
	tick := unix.NsecToTimespec(int64(patrolTick))
	for quiet := 0; ; {
		_ = unix.Nanosleep(&tick, nil) // a Go timer would wake two more threads
		if quiet++; !l.listening.Load() && l.busy.Load() > 0 {
			quiet = 0
			l.recruit()
		}
		if quiet < patrolTicks {
			continue
		}
		// A worker that took a request just now has seen the flag still set.
		if l.patrolling.Store(false); l.listening.Load() || l.busy.Load() == 0 || !l.patrolling.CompareAndSwap(false, true) {
			return
		}
		quiet = 0
	}
}
