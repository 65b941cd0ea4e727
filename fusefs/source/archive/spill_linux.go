package archive

import (
	"os"

	"golang.org/x/sys/unix"
)

func createUnnamed(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink(dir)
}
