//go:build linux

// Package fusefs is the kernel's side of utf8fs: it serves a source as a FUSE
// mount in which text reads and writes as UTF-8.
//
// # Model
//
// A file is one object in the source. The kernel knows it by a node, and opens
// the node to get a handle. Every file has a view node. A converted file also
// has a raw node, with its own page cache, for git and the other programs that
// get stored bytes.
//
// Writes to a plain file go straight to the source. Writes to any other are
// checked, collected in a stage, and stored by [source.Save] when a handle is
// flushed. Whatever a program does to save (truncate, unlink and create, rename
// a temp file) becomes a stage whose origin is the file that was at the path.
//
// # Kernel caches
//
// Speed is the number of requests, so the kernel may keep names, attributes and
// pages for long. Three things keep them true: inotify on the source's folders,
// a check at every open, and leases.go, which takes back the attributes of
// converted files while a git is running. coherence.go has the races between
// those and the replies under way, pages.go and shortreads.go those with a
// reader, and dir.go those among the readers of a folder. scan.go and scout.go
// measure files ahead of a program that is searching the tree, and backlog.go
// after a git, which does not need it.
//
// # Locks
//
// A file's mu comes before the mount's tree lock, and two files are locked in
// the order of their node ids. Notifications that make the kernel take a page
// or folder lock can deadlock with a request that holds it, so they go through
// the notifier's own goroutines. Withdrawing attributes takes neither lock and is
// safe anywhere.
package fusefs
