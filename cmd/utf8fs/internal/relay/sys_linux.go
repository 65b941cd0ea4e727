package relay

import "golang.org/x/sys/unix"

const pathOnly = unix.O_PATH
