package caller

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// holdersAsked bounds the processes that are searched for a descriptor.
const holdersAsked = 64

// has reports whether one of the descriptors is open on the file, and if asked, for writing.
func (pid PID) has(file File, writing bool, descriptors ...string) bool {
	return slices.ContainsFunc(descriptors, func(fd string) bool {
		// The link's own mode is the descriptor's access mode.
		var link unix.Stat_t
		if writing && (unix.Lstat(pid.path("fd/"+fd), &link) != nil || link.Mode&unix.S_IWUSR == 0) {
			return false
		}
		found, err := FileAt(pid.path("fd/" + fd))
		return err == nil && found == file
	})
}

// HasStream reports whether the file is the process's standard input or output, which its shell opened.
func (pid PID) HasStream(file File) bool { return pid.has(file, false, "0", "1", "2") }

// Holds reports whether a descriptor for writing to the file may be left: in one
// of the processes that opened or closed it, in their descendants, or in the
// closer's parent, which may have outlived the opener. In doubt it says yes.
func Holds(file File, closer PID, openers []PID) bool {
	s := search{file: file, asked: map[PID]bool{PID(os.Getpid()): true}} // the server may descend from a writer
	if slices.ContainsFunc(openers, s.mayHold) {
		return true
	}
	if closer = closer.process(); closer == 0 || s.asked[closer] {
		return false
	}
	if s.mayHold(closer) {
		return true
	}
	parent := closer.status().parent
	descriptors, _ := parent.list("fd")
	return !s.asked[parent] && parent.has(file, true, descriptors...)
}

type search struct {
	file  File
	asked map[PID]bool
}

func (s *search) mayHold(pid PID) bool {
	if s.asked[pid] {
		return false
	}
	s.asked[pid] = true
	if pid == 0 || len(s.asked) > holdersAsked || pid.has(s.file, true, "1") {
		return true
	}
	descriptors, err := pid.list("fd")
	if err != nil {
		return pid.Runs() // one that is exiting shows as another user's
	}
	return pid.has(s.file, true, descriptors...) || slices.ContainsFunc(pid.children(), s.mayHold)
}
