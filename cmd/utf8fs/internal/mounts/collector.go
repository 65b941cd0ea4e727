package mounts

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets how much garbage may gather, from now on. At Go's fixed
// 100% a young server would collect every few files, and one that knows many
// files would take twice their memory.
func paceCollector() {
	const leastGarbage, roomyHeap = 20 << 20, 150 << 20
	const leastPercent, mostPercent = 15, 400
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64()) + 1
	garbage := max(leastGarbage, min(live, roomyHeap-live))
	debug.SetGCPercent(int(min(max(100*garbage/live, leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), func(again func()) { again() }, paceCollector) // after the next collection
}
