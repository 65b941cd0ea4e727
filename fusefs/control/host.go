package control

import "github.com/utf8fs/utf8fs/records"

// Host is what the program that serves a mount adds to it. Every field is optional.
type Host struct {
	// Point is the folder to mount on, if the mount is then moved to where programs see it.
	Point string
	// Echo is given every log entry.
	Echo func(records.Entry)
	// Named is called after each attempt to create or unlink a file of this name, in
	// any folder. The program that made it waits until it returns.
	Named func(name string)
	// Command starts the command that a process of the mount's owner asks for. It
	// is given what follows [XattrCommand].
	Command func(pid int, request string) error
}
