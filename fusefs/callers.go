//go:build linux

package fusefs

import (
	"time"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

// identify returns the program behind a request. If that goes by stored sizes,
// the kernel has stopped answering for converted files by the time identify returns.
func (m *mount) identify(thread uint32) *caller.Program {
	who, _ := m.announce(thread)
	return who
}

// announce is identify, and also reports whether it was this request that made the kernel's sizes be withdrawn.
func (m *mount) announce(thread uint32) (who *caller.Program, first bool) {
	if who = m.callers.Identify(caller.PID(thread)); !who.Has(caller.ReadsWorkTree) {
		return who, false
	}
	// A build's steps come and go, and the next one may start with a stat.
	if first = m.suspendLeases(who.Decider); who.Decider != who.PID {
		m.suspendLeases(who.PID)
	}
	return who, first
}

func (m *mount) suspendLeases(pid caller.PID) (withdrew bool) {
	withdrawn := m.cache.Leases.Suspend(pid)
	if m.cache.NoOpen && len(withdrawn) > 0 {
		// With no OPEN to answer ESTALE, only a lookup can give a program the other node.
		for _, leased := range withdrawn {
			if n := m.node(uint64(leased.ID)); n != nil && !n.hasBind(pid) {
				n.dropEntry()
			}
		}
		m.cache.WaitAtMost(100 * time.Millisecond)
	}
	return len(withdrawn) > 0
}

// dropEntry needs no lock.
func (i *inode) dropEntry() {
	if name, ok := i.file.Name(); ok {
		i.m.NameGone(name)
	}
}

// identifyAgain is identify for a stat, of which version control makes one after another.
func (m *mount) identifyAgain(thread uint32) *caller.Program {
	if who := m.callers.Scanning(caller.PID(thread)); who != nil {
		return who
	}
	return m.identify(thread)
}

// announcesByMiss reports whether a program may show itself by looking for this name in vain. Search tools
// look for .git in every folder too, but only git, having missed it, goes on to look for the HEAD of a bare repository.
func announcesByMiss(name string) bool {
	return name == "HEAD" || name != ".git" && records.RepositoryName(name)
}

// announcesByLookup reports whether a program may show itself by looking this name up.
func (m *mount) announcesByLookup(name string) bool {
	return records.RepositoryName(name) || m.cache.NoOpen && caller.IsBuildFile(name)
}

// asSeen identifies the file as a process's descriptors show it.
func (i *inode) asSeen() caller.File {
	return caller.File{Device: i.m.callers.Device(), Inode: i.file.Attributes().Inode}
}

// isLastClose reports whether nobody seems to hold the file for writing any more. FLUSH
// comes for every close, and the RELEASE that follows the last comes too late to fail it.
func (i *inode) isLastClose(closer uint32) bool {
	return !caller.Holds(i.asSeen(), caller.PID(closer), i.file.Openers())
}

func answerOf(who *caller.Program) control.Answer {
	answer := control.Answer{Program: records.Text(who.Name), Gets: "view", Why: records.Text(who.Why())}
	if who.Stored() {
		answer.Gets = "stored"
	}
	return answer
}
