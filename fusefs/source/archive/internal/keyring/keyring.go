// Package keyring finds the right password for libraries that take one for a whole archive.
package keyring

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// Neither format can tell a wrong password from damage in every case.
var errWrongOrDamaged = fmt.Errorf("%w, or it is damaged", archive.ErrPassword)

// Keyring holds an archive as opened with each password. It is safe for concurrent use.
type Keyring[T any] struct {
	open   func(password string) (T, error)
	opened []func() (T, error)
	// proven is 1 + the index of the password that last fitted, or 0.
	proven atomic.Int64
}

// New returns a keyring that calls open at most once for each password, and for "", which is none.
func New[T any](passwords []string, open func(password string) (T, error)) *Keyring[T] {
	k := &Keyring[T]{open: open}
	for _, password := range passwords {
		k.opened = append(k.opened, sync.OnceValues(func() (T, error) { return open(password) }))
	}
	return k
}

// Index returns the archive as opened with no password, unless its index takes one.
func (k *Keyring[T]) Index() (index T, err error) {
	if index, err = k.open(""); !errors.Is(err, archive.ErrEncrypted) {
		return index, err
	}
	return k.Fit(func(T) error { return nil })
}

// Fit returns the archive under the first password with which try succeeds. An only password is tried until it has once.
func (k *Keyring[T]) Fit(try func(T) error) (opened T, err error) {
	proven := int(k.proven.Load())
	if proven > 0 && len(k.opened) == 1 {
		return k.opened[0]()
	}
	refusal := archive.ErrEncrypted
	for i := range k.opened {
		i = (max(proven-1, 0) + i) % len(k.opened)
		if opened, err = k.opened[i](); err == nil {
			err = try(opened)
		}
		switch {
		case err == nil:
			k.proven.Store(int64(i + 1))
			return opened, nil
		case archive.IsReadError(err), errors.Is(err, archive.ErrLimit), errors.Is(err, archive.ErrMethod):
			return opened, err
		case errors.Is(err, archive.ErrPassword):
			refusal = archive.ErrPassword
		default:
			refusal = errWrongOrDamaged
		}
	}
	return opened, refusal
}
