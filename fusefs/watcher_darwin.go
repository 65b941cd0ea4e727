package fusefs

import "github.com/utf8fs/utf8fs/fusefs/source"

// watcher watches nothing on macOS, so every timeout is the short one.
type watcher struct{}

func newWatcher() *watcher                 { return &watcher{} }
func (*watcher) close() error              { return nil }
func (*watcher) add(*file, *source.Handle) {}
func (*watcher) remove(*file)              {}
func (*watcher) watches(*file) bool        { return false }
func (*watcher) start(func([]change))      {}
func (*watcher) catchUp()                  {}
