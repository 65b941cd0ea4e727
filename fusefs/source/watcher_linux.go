package source

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// watchPause lets events gather, so that a busy source costs few wake-ups.
const watchPause = 10 * time.Millisecond

// Change says that something happened to a name in a folder, or to the folder
// itself if the name is "". With a zero Dir, anything may have changed.
type Change[F comparable] struct {
	Dir  F
	Name string
	// Added says that the name is new, Written that its file was written to, and Filled that its new content is complete.
	Added, Written, Filled bool
}

// Watcher reports changes in the source's folders, which its user knows by values of type F.
type Watcher[F comparable] struct {
	fd int // -1 if inotify is not to be had
	// stop is an eventfd that ends the watcher's thread.
	stop int

	// reading is held from reading events until they are handled.
	reading sync.Mutex
	handle  func([]Change[F])

	mu      sync.RWMutex
	room    int
	folders map[int32][]F
	ids     map[F]int32
}

// NewWatcher returns one that watches nothing if inotify is not to be had.
func NewWatcher[F comparable]() *Watcher[F] {
	w := &Watcher[F]{folders: map[int32][]F{}, ids: map[F]int32{}}
	var err error
	if w.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err == nil {
		w.fd, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	}
	if err != nil {
		w.fd = -1
		return w
	}
	// The user's editors need watches too.
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	w.room, _ = strconv.Atoi(strings.TrimSpace(string(limit)))
	w.room /= 2
	return w
}

// Close ends the reports.
func (w *Watcher[F]) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.room = 0; w.fd < 0 {
		return nil
	}
	_, err := unix.Write(w.stop, binary.NativeEndian.AppendUint64(nil, 1))
	return err
}

// Add watches a folder, if that is possible and would report every change.
func (w *Watcher[F]) Add(f F, dir *Handle) {
	const mask = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR
	if !isLocal(dir) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, has := w.ids[f]; has || len(w.ids) >= w.room {
		return
	}
	if id, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(dir.Fd()), mask); err == nil {
		w.ids[f], w.folders[int32(id)] = int32(id), append(w.folders[int32(id)], f)
	}
}

// Remove stops watching a folder.
func (w *Watcher[F]) Remove(f F) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id, has := w.ids[f]
	if !has {
		return
	}
	delete(w.ids, f)
	w.folders[id] = slices.DeleteFunc(w.folders[id], func(other F) bool { return other == f })
	if len(w.folders[id]) == 0 && w.room > 0 {
		delete(w.folders, id)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // it may have ended with its folder
	}
}

// Watches reports whether changes in a folder are reported.
func (w *Watcher[F]) Watches(f F) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	_, has := w.ids[f]
	return has
}

// Start passes changes to handle until the watcher is closed. It has a thread
// to itself: Go's poller would wake for every event, during the pause too.
func (w *Watcher[F]) Start(handle func([]Change[F])) {
	if w.handle = handle; w.fd < 0 {
		return
	}
	go func() {
		waiting := []unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}, {Fd: int32(w.stop), Events: unix.POLLIN}}
		for waiting[1].Revents == 0 {
			if n, _ := unix.Poll(waiting, -1); n > 0 {
				w.CatchUp()
				time.Sleep(watchPause)
			}
		}
		w.reading.Lock()
		defer w.reading.Unlock()
		w.mu.Lock()
		defer w.mu.Unlock()
		_, _ = unix.Close(w.fd), unix.Close(w.stop)
		w.fd = -1
	}()
}

// CatchUp handles the events so far.
func (w *Watcher[F]) CatchUp() {
	w.reading.Lock()
	defer w.reading.Unlock()
	var changes []Change[F]
	var buf [32 << 10]byte
	for w.fd >= 0 {
		n, _ := unix.Read(w.fd, buf[:])
		if n <= 0 {
			break
		}
		changes = w.parse(changes, buf[:n])
	}
	if len(changes) > 0 {
		w.handle(changes)
	}
}

func (w *Watcher[F]) parse(changes []Change[F], events []byte) []Change[F] {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(events) >= unix.SizeofInotifyEvent {
		id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
		if events = events[end:]; mask&unix.IN_Q_OVERFLOW != 0 {
			changes = append(changes, Change[F]{})
		}
		for _, dir := range w.folders[id] {
			changes = append(changes, Change[F]{
				Dir: dir, Name: name, Added: mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0,
				Written: mask&(unix.IN_MODIFY|unix.IN_CLOSE_WRITE) != 0, Filled: mask&(unix.IN_CLOSE_WRITE|unix.IN_MOVED_TO) != 0,
			})
			if mask&unix.IN_IGNORED != 0 {
				delete(w.ids, dir)
			}
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.folders, id)
		}
	}
	return changes
}
