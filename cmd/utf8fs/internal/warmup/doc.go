// Package warmup reads a project through its new mount while an agent thinks about its first
// command. The first search then finds the names, sizes and text in the kernel's caches.
// Nothing depends on it but speed: without it, that search takes twice as long.
//
// The reader is a process of its own, at idle priority. A server must not wait for
// its own answers, and what the agent's job has read decides what counts as a copy.
package warmup

// Command is the hidden command that calls [Read].
const Command = "warm"
