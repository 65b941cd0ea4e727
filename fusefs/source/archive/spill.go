package archive

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A spill is one temporary file with no name, so nothing is left of it however the
// process ends. It is encrypted under a key that is only in memory, so that what took a
// password to unpack never lies on a disk in the clear.
type spill struct {
	limit int64
	dirs  []string

	opening sync.Once
	file    *os.File // nil if none could be made
	cipher  cipher.Block

	mu     sync.Mutex
	size   int64   // of the slots handed out so far
	free   []int64 // offsets
	serial uint64
}

// A slot is the place of one block. Its serial makes each use of a place a new key stream.
type slot struct {
	offset int64
	serial uint64
}

func (s slot) taken() bool { return s.serial != 0 }

func (s *spill) open() {
	for _, dir := range s.dirs {
		var room unix.Statfs_t
		if unix.Statfs(dir, &room) != nil {
			continue
		}
		file, err := createUnnamed(dir)
		if err != nil {
			continue
		}
		s.file, s.limit = file, min(s.limit, int64(room.Bavail)*int64(room.Bsize)/2) //nolint:unconvert // the types differ between systems
		s.cipher, _ = aes.NewCipher([]byte(rand.Text())[:24])                        // fails only for a key of another size
		return
	}
	s.limit = 0
}

// createAndUnlink is for systems that cannot make a file without a name.
func createAndUnlink(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "utf8fs-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// holds reports whether so many bytes would fit.
func (s *spill) holds(size int64) bool {
	s.opening.Do(s.open)
	return size <= s.limit
}

func (s *spill) take() (at slot, ok bool) {
	s.opening.Do(s.open)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch last := len(s.free) - 1; {
	case last >= 0:
		at.offset, s.free = s.free[last], s.free[:last]
	case s.size+blockSize <= s.limit:
		at.offset = s.size
		s.size += blockSize
	default:
		return slot{}, false
	}
	s.serial++
	at.serial = s.serial
	return at, true
}

func (s *spill) giveBack(at slot) {
	if at.taken() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.free = append(s.free, at.offset)
	}
}

var sealed = sync.Pool{New: func() any { return new([blockSize]byte) }}

func (s *spill) write(at slot, data []byte) error {
	buf := sealed.Get().(*[blockSize]byte)
	defer sealed.Put(buf)
	s.keyStream(at, 0).XORKeyStream(buf[:], data)
	_, err := s.file.WriteAt(buf[:len(data)], at.offset)
	return err
}

func (s *spill) read(at slot, p []byte, offset int) error {
	_, err := s.file.ReadAt(p, at.offset+int64(offset))
	s.keyStream(at, offset).XORKeyStream(p, p)
	return err
}

func (s *spill) keyStream(at slot, offset int) cipher.Stream {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[:], at.serial)
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream, skipped := cipher.NewCTR(s.cipher, counter[:]), make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream
}

func (s *spill) close() error {
	s.opening.Do(func() { s.limit = 0 })
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
