package kcache

import "time"

// Moment is a time on the monotonic clock, in a third of the room of a
// [time.Time], since every known file has several. Zero is long ago.
type Moment time.Duration

var longAgo = time.Now().Add(-time.Hour)

// Now returns this moment.
func Now() Moment { return Moment(time.Since(longAgo)) }

// Age returns the time since the moment.
func (t Moment) Age() time.Duration { return time.Duration(Now() - t) }
