package fusefs

import (
	"errors"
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

// Most of a request's cost is waking threads. go-fuse's own loop keeps several
// asleep on the device, and the kernel wakes them in turn. A pump has one worker
// listen, which stays awake briefly for the next request, and calls in others
// only when requests are slow. go-fuse still mounts and parses.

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

type pump struct {
	fd       int
	protocol *fuse.ProtocolServer
	cores    int32

	listening, patrolling atomic.Bool
	busy, parked          atomic.Int32
	meanCost              atomic.Int64
	wake                  chan struct{}
	ended                 chan struct{}
	end                   sync.Once
}

// mounting keeps two mounts from mistaking each other's device.
var mounting sync.Mutex

// connect mounts, and returns the function that serves until the mount is gone.
func connect(m *mount) (serve func(), err error) {
	mounting.Lock()
	defer mounting.Unlock()
	before := fuseDevices()
	kernel, err := fuse.NewServer(m, m.dir, m.mountOptions())
	if err != nil {
		return nil, err
	}
	opened := slices.DeleteFunc(fuseDevices(), func(fd int) bool { return slices.Contains(before, fd) })
	if len(opened) != 1 || unix.SetNonblock(opened[0], true) != nil {
		return nil, errors.Join(errors.New("cannot find the FUSE device in /proc/self/fd; is /proc mounted?"), Detach(m.dir, true))
	}
	p := &pump{
		fd: opened[0], protocol: fuse.NewProtocolServer(m, m.mountOptions()), cores: int32(runtime.GOMAXPROCS(0)),
		wake: make(chan struct{}), ended: make(chan struct{}),
	}
	m.notifier.device.Store(int32(p.fd))
	// The parser must know what was agreed in INIT.
	const opInit = 26
	agreed := kernel.KernelSettings()
	agreed.InHeader = fuse.InHeader{Opcode: opInit, Length: uint32(unsafe.Sizeof(*agreed))}
	p.protocol.HandleRequest([][]byte{unsafe.Slice((*byte)(unsafe.Pointer(agreed)), agreed.Length)}, [][]byte{make([]byte, 4096)})
	return func() {
		go p.work()
		<-p.ended
		runtime.KeepAlive(kernel) // it owns the descriptor
	}, nil
}

func fuseDevices() (list []int) {
	names, _ := namesIn("/proc/self/fd")
	for _, name := range names {
		var st unix.Stat_t
		if fd, err := strconv.Atoi(name); err == nil && unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFCHR && st.Rdev == unix.Mkdev(10, 229) {
			list = append(list, fd)
		}
	}
	return list
}

func (p *pump) work() {
	// Most of these pages are never touched. On the Go heap they would count as in use.
	const size = maxWrite + 8192
	memory, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return // the patrol will try again
	}
	defer unix.Munmap(memory) //nolint:errcheck // it fails only for memory that is not mapped
	in, out := [][]byte{memory[:size:size]}, [][]byte{memory[size:]}
	for {
		length, ok := p.next(in[0][:cap(in[0])])
		if !ok {
			return
		}
		in[0] = in[0][:length]
		mean := p.meanCost.Load()
		if p.busy.Add(1) < p.cores && mean > int64(slowRequest) && !p.listening.Load() && p.poll(0) {
			p.recruit()
		}
		if !p.patrolling.Load() && p.patrolling.CompareAndSwap(false, true) {
			go p.patrol()
		}
		start := time.Now()
		p.answer(in, out)
		p.meanCost.Store(mean + (int64(min(time.Since(start), patrolTick))-mean)/16)
		p.busy.Add(-1)
	}
}

func (p *pump) answer(in, out [][]byte) {
	// A write fails only if the request was interrupted or the mount is gone.
	if size, _ := p.protocol.HandleRequest(in, out); size > 0 {
		_, _ = unix.Write(p.fd, out[0][:size])
	}
}

// next waits for a request. It reports false if this worker is to end.
func (p *pump) next(buf []byte) (int, bool) {
	for {
		size, err := unix.Read(p.fd, buf)
		if errors.Is(err, unix.EAGAIN) && p.listening.CompareAndSwap(false, true) {
			size, err = p.listen(buf)
			p.listening.Store(false)
		}
		switch {
		case err == nil:
			return size, true
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ENOENT): // the request was withdrawn
		case !errors.Is(err, unix.EAGAIN):
			p.end.Do(func() { close(p.ended) })
			return 0, false
		case !p.park():
			return 0, false
		}
	}
}

func (p *pump) listen(buf []byte) (int, error) {
	for start := time.Now(); ; {
		if p.cores > 1 && time.Since(start) < spinTime {
			_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the caller may be waiting for this core
		} else {
			p.poll(-1)
		}
		if size, err := unix.Read(p.fd, buf); !errors.Is(err, unix.EAGAIN) {
			return size, err
		}
	}
}

// poll reports whether a request is waiting.
func (p *pump) poll(milliseconds int) bool {
	device := [1]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}
	n, _ := unix.Poll(device[:], milliseconds)
	return n > 0
}

func (p *pump) park() bool {
	defer p.parked.Add(-1)
	if p.parked.Add(1) > maxParked {
		return false
	}
	select {
	case <-p.wake:
		return true
	case <-p.ended:
		return false
	}
}

func (p *pump) recruit() {
	select {
	case p.wake <- struct{}{}:
	default:
		go p.work()
	}
}

// patrol sees to it that someone listens while the workers are held up. It runs
// only while there are requests, so that an idle mount uses no processor.
func (p *pump) patrol() {
	tick := unix.NsecToTimespec(int64(patrolTick))
	for quiet := 0; ; {
		_ = unix.Nanosleep(&tick, nil) // a Go timer would wake two more threads
		if quiet++; !p.listening.Load() && p.busy.Load() > 0 {
			quiet = 0
			p.recruit()
		}
		if quiet < patrolTicks {
			continue
		}
		// A worker that took a request just now has seen the flag still set.
		if p.patrolling.Store(false); p.listening.Load() || p.busy.Load() == 0 || !p.patrolling.CompareAndSwap(false, true) {
			return
		}
		quiet = 0
	}
}
