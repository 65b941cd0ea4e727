package save

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// bytesPerByte covers a rewrite's old bytes and view, its text, the new bytes, and their reading back.
	bytesPerByte = 6
	// A rewrite of up to smallRewrite bytes is not counted.
	smallRewrite = 2 << 20
	// restOfServer is the memory that is left to everything else.
	restOfServer = 48 << 20
)

// reserved is the memory that all drafts have set aside.
var reserved atomic.Int64

var errNoMemory = records.Refuse(unix.EFBIG, records.TooLarge,
	"rewriting a converted file of this size needs more memory than utf8fs may use",
	"append to it, raise the limit, or change its stored bytes with: utf8fs raw -- COMMAND")

// reserve sets memory aside for holding size bytes, so that the server refuses a save instead of being killed.
func (d *Draft) reserve(size int64) error {
	if size > source.MaxRewrite {
		return source.ErrTooLarge
	}
	need := bytesPerByte * size
	if size <= smallRewrite || need <= d.reserved {
		return nil
	}
	need += need / 16 // so that the limit is not read for every write
	limit := memoryLimit()
	if reserved.Add(need-d.reserved) > limit-restOfServer {
		reserved.Add(d.reserved - need)
		return errNoMemory
	}
	d.reserved = need
	debug.SetMemoryLimit(limit * 3 / 4)
	return nil
}

// fits reports whether a rewrite of this size could be held.
func fits(size int64) error {
	var trial Draft
	defer func() { reserved.Add(-trial.reserved) }()
	return trial.reserve(size)
}

func (d *Draft) release() {
	if reserved.Add(-d.reserved); d.reserved > 2*bytesPerByte*heldAtMost {
		time.AfterFunc(time.Second, debug.FreeOSMemory) // an idle server would keep it for minutes
	}
	d.reserved = 0
}

// usersLimit is what GOMEMLIMIT says.
var usersLimit = debug.SetMemoryLimit(-1)

// memoryLimit returns the most that the Go runtime can have, by the machine, the cgroup and the process's own limits.
func memoryLimit() int64 {
	limit := usersLimit
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil && bytes > 0 {
			limit = min(limit, int64(min(bytes, math.MaxInt64)))
		}
	}
	var all, data, other int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &all, &other, &other, &other, &other, &data) // without it, the limits count in full
	own := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(own)
	for resource, pages := range map[int]int64{unix.RLIMIT_AS: all, unix.RLIMIT_DATA: data} {
		var r unix.Rlimit
		if unix.Getrlimit(resource, &r) == nil && r.Cur < math.MaxInt64 {
			// Addresses that the heap has once taken stay taken, so half is kept back.
			limit = min(limit, (int64(r.Cur)-pages*int64(os.Getpagesize())+int64(own[0].Value.Uint64()))/2)
		}
	}
	return limit
}
