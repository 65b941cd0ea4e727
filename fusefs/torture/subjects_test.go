package torture

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
	"github.com/utf8fs/utf8fs/records"
)

// subject is what the model is compared with.
type subject interface {
	viewtest.System
	// Restart leaves only the source and the state folder, and moves the clock.
	Restart(jump time.Duration)
	// Forget lets go of the files that are not open, if that can be asked for.
	Forget()
}

// A starter serves the source of a tree, with a rule unless that is empty.
type starter func(tree *mounttest.Tree, rule string) subject

func onView(tree *mounttest.Tree, rule string) subject {
	var o control.Options
	if o.StateDir = tree.StateDir(); rule != "" {
		parsed, err := records.ParseRule(rule)
		must(tree.T, err)
		o.Rules = []records.Rule{parsed}
	}
	return viewtest.New(tree.T, tree.Source, o)
}

type mounted struct {
	viewtest.Kernel
	tree *mounttest.Tree
}

func onMount(tree *mounttest.Tree, rule string) subject {
	if rule != "" {
		tree.Flags = []string{"--rule", rule}
	}
	tree.Mount()
	return mounted{viewtest.Kernel{Dir: tree.Dir}, tree}
}

func (mounted) Forget() {}

// Restart cannot set the server's clock, so it moves the times in the state folder the other way.
func (m mounted) Restart(jump time.Duration) {
	m.tree.Stop()
	must(m.tree.T, filepath.Walk(m.tree.StateDir(), func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if stamp, _ := os.ReadFile(name); info.Name() == "stamp" && len(stamp) == 8 && jump < 0 {
			must(m.tree.T, os.WriteFile(name, binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(stamp)+uint64(-jump)), 0o600))
		}
		return os.Chtimes(name, time.Time{}, info.ModTime().Add(-jump))
	}))
	m.tree.Mount()
}
