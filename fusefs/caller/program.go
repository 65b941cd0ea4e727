// Package caller says what the program behind a request is, and which bytes it gets.
//
// # Model
//
// A program gets either the view or the stored bytes. The rows in table.go
// decide, by the program's executable or, for an interpreter, by what it runs.
// The outcome is a [Program]: a set of traits, so that no other package compares
// a program's name.
//
// A process that no row names inherits its parent's answer. Version control
// passes nothing on, since what it starts are editors, pagers and hooks. Nor
// does a process that started the mount: a build that mounts means to see the view.
//
// A [Job] is a process group: one pipeline of an interactive shell, or all of a script.
//
// # Locks
//
// A [Table] has one lock, for its cache of threads. Nothing is read from /proc
// under it. No call in this package sends a request to a FUSE server.
package caller

import (
	"path"
	"slices"
)

// PID is the id of a process or of a thread. It is 0 for one that the server cannot see.
type PID uint32

// Job is the id of a process group.
type Job uint32

// Trait is a set of things that a program does or needs.
type Trait uint16

const (
	// WantsStored gets the stored bytes and the stored names.
	WantsStored Trait = 1 << iota
	// ReadsWorkTree may go by the size of a file that it has not opened.
	ReadsWorkTree
	// KeepsHistory is version control.
	KeepsHistory
	// AppliesPatch writes lines that may have been taken from the view.
	AppliesPatch
	// StagesText can put content into an index that did not come from the work tree.
	StagesText
	// HashesInput makes objects of content that did not come from the work tree.
	HashesInput
	// ComparesFiles may take the sizes of its arguments before it shows itself.
	ComparesFiles
	// ChecksStatus looks at every file's attributes, right after it has opened its index.
	ChecksStatus
	// RereadsMessage may open a message file for another reason before it reads the message.
	RereadsMessage
	// MakesSandbox is about to put bind mounts on the files that it looks at.
	MakesSandbox
	// SkipsSiblings works on whole folders, in which it must meet each file once.
	SkipsSiblings
	// RemovesFiles looks at each of its arguments before it removes or renames it.
	RemovesFiles
)

// Program is a process as the mount sees it. It does not change.
type Program struct {
	PID PID
	Job Job
	// Name is that of the executable, or of what an interpreter runs if a row knows it.
	Name   string
	Traits Trait
	// Decider is the process whose row gave the answer: this one or an ancestor.
	Decider PID

	kind        kind
	deciderName string
	command     string
	passes      inheritance
	messages    []string
}

// inheritance is what a process passes on to its children.
type inheritance uint8

const (
	passesNothing inheritance = iota
	passesStored
	// passesAllStored also reaches what version control starts.
	passesAllStored
	passesView
)

// Has reports whether the program has any of the traits.
func (p *Program) Has(t Trait) bool { return p.Traits&t != 0 }

// Known reports whether the process could be seen.
func (p *Program) Known() bool { return p.Name != "." }

// Stored reports whether the program gets the stored bytes.
func (p *Program) Stored() bool { return p.Has(WantsStored) }

// AsViewer returns the program as if it got the view.
func (p *Program) AsViewer() *Program {
	viewer := *p
	viewer.Traits &^= WantsStored
	return &viewer
}

// ReadsMessage reports whether a file of this name holds the program's commit message.
func (p *Program) ReadsMessage(name string) bool {
	return slices.ContainsFunc(p.messages, func(arg string) bool { return path.Base(arg) == name })
}

// Why gives the reason for the program's answer, in words.
func (p *Program) Why() string {
	if p.deciderName == "" {
		return "it is " + p.kind.String()
	}
	return "it runs under " + p.deciderName + ", which is " + p.kind.String()
}
