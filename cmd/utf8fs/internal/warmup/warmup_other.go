//go:build !linux

package warmup

import "errors"

// Start does nothing, as there is no mount here.
func Start(_, _ string) (stop func()) { return func() {} }

// Read needs Linux.
func Read(_, _ string) error { return errors.ErrUnsupported }
