package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

// What counts as unpacked bytes besides contents, so that a bomb of empty files, of long
// names or of small archives runs out as early as one of data.
const (
	entryCost   = 4 << 10
	nameCost    = 16 // for each byte
	archiveCost = 128 << 10
	// A refused bomb spares the archives beside it, but a few of them end all that is around them.
	refusalCost = FreeExpansion / 4
)

var errBomb = fmt.Errorf("%w: it unpacks to more than %d GiB and %d times its size, counting the archives in and around it",
	ErrLimit, FreeExpansion>>30, MaxRatio)

// An account holds how much more an archive may unpack to, with all that is nested in it.
// It outlives the FS, so that opening an archive again costs nothing.
type account struct {
	mu     *sync.Mutex // of the outermost one
	parent *account
	depth  int
	inner  map[Ino]*account

	left    int64
	charged int64 // for this archive alone
	refused bool
}

func newAccount(size int64) *account {
	return &account{mu: new(sync.Mutex), left: FreeExpansion + MaxRatio*min(size, MaxFileSize<<10)}
}

func (c *account) nested(entry Ino, size int64) *account {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		c.inner = map[Ino]*account{}
	}
	if c.inner[entry] == nil {
		inner := newAccount(size)
		inner.mu, inner.parent, inner.depth = c.mu, c, c.depth+1
		c.inner[entry] = inner
	}
	return c.inner[entry]
}

// charge notes that the archive unpacks to at least total bytes.
func (c *account) charge(total int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := max(0, archiveCost+total-c.charged)
	for around := c; around != nil; around = around.parent {
		if around.refused || more > 0 && more > around.left {
			return errBomb
		}
	}
	c.spend(more)
	return nil
}

func (c *account) spend(amount int64) {
	c.charged += amount
	for around := c; around != nil; around = around.parent {
		around.left -= amount
	}
}

// refuse remembers a bomb, which is then not unpacked a second time. It returns err.
func (c *account) refuse(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, errBomb) && !c.refused {
		c.refused = true
		c.spend(refusalCost - c.charged)
	}
	return err
}

func (a *FS) checkNesting() error {
	if a.account.depth >= MaxNesting {
		return fmt.Errorf("%w: archives are nested more than %d deep", ErrLimit, MaxNesting)
	}
	if err := a.account.charge(0); err != nil {
		return err
	}
	for around := a.parent; around != nil; around = around.parent {
		if sameBytes(a.packed, around.packed) {
			return fmt.Errorf("%w: it holds itself", ErrLimit)
		}
	}
	return nil
}

// sameBytes takes what cannot be read for different; listing it meets the error again.
func sameBytes(x, y *io.SectionReader) bool {
	if x.Size() != y.Size() {
		return false
	}
	p, q := make([]byte, min(x.Size(), blockSize)), make([]byte, min(x.Size(), blockSize))
	for at := int64(0); at < x.Size(); at += blockSize {
		n, _ := x.ReadAt(p, at)
		m, _ := y.ReadAt(q, at)
		if n == 0 || !bytes.Equal(p[:n], q[:m]) {
			return false
		}
	}
	return true
}
