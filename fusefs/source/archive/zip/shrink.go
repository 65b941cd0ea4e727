package zip

import (
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

const (
	shrinkControl  = 256
	shrinkMaxWidth = 13
	shrinkCodes    = 1 << shrinkMaxWidth
	noCode         = -1
)

// An unshrinker decodes method 1: LZW that, when told to, frees only the codes that no other extends.
type unshrinker struct {
	bits   *lz.Bits
	width  int
	prefix [shrinkCodes]int16 // noCode for a free one
	suffix [shrinkCodes]byte
	free   int // no lower code is free

	previous      int16
	previousFirst byte
}

func newUnshrinker(bits *lz.Bits, _ *member) (lz.Decode, error) {
	u := &unshrinker{bits: bits, width: 9, free: shrinkControl + 1, previous: noCode}
	for code := range u.prefix {
		u.prefix[code] = noCode
	}
	return u.decode, nil
}

func (u *unshrinker) decode(out []byte, goal int) (_ []byte, err error) {
	for err == nil && len(out) < goal {
		if code := u.bits.Low(u.width); code == shrinkControl {
			err = u.control()
		} else {
			out, err = u.expand(out, int16(code))
		}
	}
	return out, err
}

func (u *unshrinker) control() error {
	const widen, clearLeaves = 1, 2
	switch order := u.bits.Low(u.width); {
	case order == widen && u.width < shrinkMaxWidth:
		u.width++
	case order == clearLeaves:
		var extended [shrinkCodes]bool
		for _, prefix := range u.prefix {
			if prefix != noCode {
				extended[prefix] = true
			}
		}
		for code := range u.prefix {
			if !extended[code] {
				u.prefix[code] = noCode
			}
		}
		u.free = shrinkControl + 1
	default:
		return lz.ErrCorrupt
	}
	return nil
}

func (u *unshrinker) expand(out []byte, code int16) ([]byte, error) {
	for u.free < shrinkCodes && u.prefix[u.free] != noCode {
		u.free++
	}
	// The encoder is one code ahead, so this one may already use the code that it completes.
	// Then it starts as the previous one does.
	adds := u.previous != noCode && u.free < shrinkCodes
	if adds {
		u.prefix[u.free], u.suffix[u.free] = u.previous, u.previousFirst
	}
	start, link := len(out), code
	for ; link > shrinkControl && len(out)-start < shrinkCodes; link = u.prefix[link] {
		out = append(out, u.suffix[link])
	}
	if link == noCode || link > shrinkControl {
		return out[:start], lz.ErrCorrupt
	}
	out = append(out, byte(link))
	slices.Reverse(out[start:])
	if u.previous, u.previousFirst = code, byte(link); adds {
		u.suffix[u.free] = byte(link)
	}
	return out, nil
}
