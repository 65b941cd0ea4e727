package zip

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/wire"
)

// maxDeflateRatio is the most that deflate can pack: 258 bytes into two bits.
const maxDeflateRatio = 1032

var errNoHeader = fmt.Errorf("%w: it is not where the index says", archive.ErrChecksum)

type zipFile struct {
	in        *archive.Input
	passwords func() [][]byte
	// lastGood is the index of the password that is tried first.
	lastGood atomic.Int64
}

func newArchive(in *archive.Input) *zipFile {
	return &zipFile{in: in, passwords: sync.OnceValue(in.LegacyPasswords)}
}

func (m *member) encrypted() bool { return m.flags&flagEncrypted != 0 }

func (z *zipFile) entry(h header) *archive.Entry {
	e, m := h.entry, h.member
	if e.Size, e.Err = m.size, z.unreadable(&m); e.Err != nil || m.size == 0 {
		return e
	}
	method := methodOf(m.method)
	e.Stream = &archive.Stream{
		Size: m.size, Memory: min(m.size, method.memory), Sum: m.sum,
		Open: func(at archive.Restart) (io.Reader, error) { return z.open(&m, at) },
	}
	if !m.noSum {
		e.Stream.Update = archive.CRC32
	}
	if !m.encrypted() {
		e.Stream.Access = method.access
	}
	return e
}

// unreadable returns what an entry's header alone shows to be wrong with it.
func (z *zipFile) unreadable(m *member) error {
	switch {
	case m.size == 0 && m.sum != 0:
		return archive.ErrWrongSum
	case m.size == 0:
		return nil
	case m.encrypted() && m.flags&flagStrong != 0:
		return fmt.Errorf("%w: PKWARE's strong encryption", archive.ErrMethod)
	case m.encrypted() && len(z.in.Passwords) == 0:
		return archive.ErrEncrypted
	case methodOf(m.method).open == nil:
		return fmt.Errorf("%w %d", archive.ErrMethod, m.method)
	case m.method == methodStore && !m.encrypted() && m.size != m.packed, m.method == methodDeflate && m.size/maxDeflateRatio > m.packed:
		return fmt.Errorf("%w: %d bytes cannot unpack to %d", archive.ErrChecksum, m.packed, m.size)
	}
	return nil
}

func (z *zipFile) open(m *member, at archive.Restart) (io.Reader, error) {
	if m.offset < 0 {
		return nil, errNoHeader
	}
	var local [localSize]byte
	if n, err := z.in.ReadAt(local[:], m.offset); n < len(local) {
		return nil, err
	}
	if string(local[:len(localMagic)]) != localMagic {
		return nil, errNoHeader
	}
	sizes := wire.Fields{Rest: local[localSize-4:]}
	start, skip := m.offset+localSize+int64(sizes.Int(2)+sizes.Int(2)), at.From.CompressedOffset
	if m.method == methodStore {
		skip = at.From.UncompressedOffset
	}
	packed := io.NewSectionReader(z.in, start+skip, m.packed-skip)
	if m.encrypted() {
		return z.decrypt(m, packed)
	}
	return methodOf(m.method).open(packed, m, at)
}
