//go:build !linux

package archive

import "os"

func createUnnamed(dir string) (*os.File, error) { return createAndUnlink(dir) }
