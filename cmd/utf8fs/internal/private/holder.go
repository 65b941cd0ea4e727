package private

import (
	"encoding/gob"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// Hold is the holder's side of [Open] and [Space.Run]. It takes the descriptors of its two sockets.
func Hold(ordersFD, linkFD int) error {
	unix.CloseOnExec(ordersFD)
	unix.CloseOnExec(linkFD)
	orders, signals := os.NewFile(uintptr(ordersFD), "orders"), child.CatchSignals()
	var first setup
	if err := gob.NewDecoder(orders).Decode(&first); err != nil {
		return ui.Exit(ui.Failed) // run has given up, and says why
	}
	if err := isolate(); err != nil {
		return gob.NewEncoder(orders).Encode(err.Error())
	}
	if err := adopt(first.Disowned); err != nil {
		ui.Say("ssh may refuse its config files here: %v", err)
	}
	go Link{os.NewFile(uintptr(linkFD), "link")}.serve()
	var j child.Job
	if gob.NewEncoder(orders).Encode("") != nil || gob.NewDecoder(orders).Decode(&j) != nil {
		return ui.Exit(ui.Failed)
	}
	runtime.LockOSThread() // capabilities are a thread's, and a child gets those of the thread that starts it
	if err := bequeathNoRights(); err != nil {
		return err
	}
	if err := os.Chdir(j.Dir); err != nil { // PATH may have relative entries
		return ui.At(j.Dir, err)
	}
	return signals.Run(j.Command())
}
