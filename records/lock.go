package records

import (
	"errors"
	"io"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lockPatience is ample for a process that is running. One that has been stopped must not hold up the others.
const lockPatience = 100 * time.Millisecond

// lockBriefly reports whether it got the lock. Without it a file may still be
// appended to, but not cut, replaced or moved. Closing the file releases the lock.
func lockBriefly(f *os.File, how int) bool {
	for start, pause := time.Now(), 20*time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		err := unix.Flock(int(f.Fd()), how|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) || time.Since(start) > lockPatience {
			return err == nil
		}
		time.Sleep(pause)
	}
}

// sharedFile is a file that several processes append to.
type sharedFile struct {
	*os.File
	size    int64
	locked  bool
	regular bool
}

// openShared opens the file at path for appending, and starts over if another process replaces it meanwhile.
func openShared(path string) (*sharedFile, error) {
	for {
		f, err := OpenPrivate(path, os.O_RDWR|os.O_CREATE|os.O_APPEND)
		if err != nil {
			return nil, err
		}
		locked := lockBriefly(f, unix.LOCK_EX)
		var held, named unix.Stat_t
		if err := unix.Fstat(int(f.Fd()), &held); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		if unix.Stat(path, &named) == nil && named.Ino == held.Ino {
			return &sharedFile{f, held.Size, locked, held.Mode&unix.S_IFMT == unix.S_IFREG}, nil
		}
		_ = f.Close()
	}
}

// replace gives the file new content, unless someone without the lock has added to it since it had this size.
func replace(f *os.File, size int64, content []byte) error {
	next, err := OpenPrivate(f.Name()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND)
	if err != nil {
		return err
	}
	defer next.Close()
	_, err = next.Write(content)
	err = errors.Join(err, next.Sync())
	if info, failed := f.Stat(); err != nil || failed != nil || info.Size() != size {
		return errors.Join(err, failed, os.Remove(next.Name()))
	}
	if err := os.Rename(next.Name(), f.Name()); err != nil {
		return err
	}
	// This process may have been stopped just before the rename, while others went on appending.
	_, err = io.Copy(next, io.NewSectionReader(f, size, math.MaxInt64-size))
	return err
}
