//go:build linux

// Package view is the tree as programs see it. It knows nothing of FUSE.
//
// # Model
//
// A [File] is one object in the source, and a [Name] is one of its entries in a
// folder, with a stored and a view spelling. The [FS] keeps the files that someone
// holds. To refresh a file is to compare it with the source; to measure it is to
// bring its record, which has its form and the size of its view, up to that state.
// A change that the FS did not make is behind the mount, and a file that has lost
// its last name that way is lost.
//
// A [Handle] is one open. All handles of a file's view share one descriptor, so
// that a save can swap it for its new inode. Their writes go to the file's one
// draft, in package save. A stored handle has a descriptor of its own, and reads
// and writes the stored bytes.
//
// A sibling is an entry that the source does not have: a document's text, or an
// archive's folder (siblings.go). What is in such a folder is in a read-only tree.
//
// An [Observer] is told of every change, for the sake of whoever caches the view.
//
// # Locks
//
// Each File has a lock, which the caller holds around its methods and those of
// its handles, unless their comments say otherwise. [FS.With] and the FS's other
// methods that take a function hold it for that function. Two files are locked in the
// order of their numbers. The tree lock comes after a file's, and guards only names:
// no call to the source is made under it, so a slow one holds up only its own file.
// The locks of the inode numbers, of the siblings' names and of the guards come last.
package view
