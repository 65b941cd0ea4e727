package fusefs

import (
	"os"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/caller"
)

// Two gits at once ask in turn, for each file.
func TestAskersShareOneScanOfProc(t *testing.T) {
	askers := []caller.PID{caller.PID(os.Getpid()), caller.PID(os.Getppid())}
	var b binds
	scans, start := map[time.Time]bool{}, time.Now()
	for i := range 2000 {
		b.has(0, "f.c", askers[i%2])
		scans[b.scanned] = true
	}
	if most := int(time.Since(start)/bindsFresh) + 1; len(scans) > most {
		t.Errorf("/proc was scanned %d times, and its age called for %d", len(scans), most)
	}
}
