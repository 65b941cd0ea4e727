package mounts

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets a steady amount of garbage gather, from now on. At a fixed
// percentage a young server would collect every few files, or one that knows
// many files would take twice their memory.
func paceCollector() {
	const garbage, leastPercent, mostPercent = 20 << 20, 15, 400
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*garbage/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), func(again func()) { again() }, paceCollector) // after the next collection
}
