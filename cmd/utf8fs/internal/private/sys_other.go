//go:build !linux

package private

import (
	"errors"
	"os"
	"syscall"
)

var errNoSpaces = errors.New("namespaces need Linux")

func newSpace() *syscall.SysProcAttr               { return nil }
func isolate() error                               { return errNoSpaces }
func bequeathNoRights() error                      { return errNoSpaces }
func copyMount(string) (int, error)                { return 0, errNoSpaces }
func attach(*os.File, string) error                { return errNoSpaces }
func detach(string) error                          { return errNoSpaces }
func mountMemory(string) error                     { return errNoSpaces }
func bind(string, string) error                    { return errNoSpaces }
func socketPair(int) (_, _ *os.File, _ error)      { return nil, nil, errNoSpaces }
func receive(*os.File) (string, []*os.File, error) { return "", nil, errNoSpaces }
