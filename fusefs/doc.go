//go:build linux

// Package fusefs turns the kernel's FUSE requests into calls on package view.
// docs/architecture.md has a map of all the packages.
//
// # Model
//
// The kernel knows a file by a node, and opens the node to get a handle. Every
// file has a view node. One whose stored bytes differ, or may come to, also has a
// raw node, with its own page cache, for the programs that get stored bytes. An
// inode is a file's two nodes together.
//
// A name leads to one node at a time. The view node's entry is cached, so a
// program that needs the other one is answered ESTALE, and the kernel looks the
// name up again on its behalf (retries.go). The raw node's entry is never cached.
// A stat is not sent round that way: it is answered on the view node, with a reply
// that the kernel does not keep (attr.go).
//
// A file that changes node loses the bind mounts on it, so a bound one is frozen
// instead (sandbox.go).
//
// # Locks
//
// An inode, its nodes and their handles are under the lock of their view.File.
// The locks of the tables of nodes, handles, retries and binds come after it, and
// none is held with another.
package fusefs
