//go:build linux

package fusefs

import "time"

// moment is a time on the monotonic clock, in a third of the room of a
// [time.Time], since every known file has several. Zero is long ago.
type moment time.Duration

var longAgo = time.Now().Add(-time.Hour)

func thisMoment() moment { return moment(time.Since(longAgo)) }

func (t moment) age() time.Duration { return time.Duration(thisMoment() - t) }
