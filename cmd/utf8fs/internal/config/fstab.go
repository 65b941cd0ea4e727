package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// generic are the options that mount(8) may pass to any file system. Most also come with "no" in front.
var generic = strings.Fields(`defaults rw auto user users owner group nofail _netdev comment
	dev suid exec sync async dirsync atime diratime relatime strictatime lazytime iversion mand symfollow
	silent loud default_permissions nonempty`)

// RegisterList adds -o, which takes options as fstab spells them.
func (f *Flags) RegisterList(cmd *cobra.Command) {
	cmd.Flags().FuncP("options", "o", "options as in fstab: a `LIST` such as encoding=gbk,ro", f.addList)
}

func (f *Flags) addList(list string) error {
	for _, item := range splitList(list) {
		name, value, hasValue := strings.Cut(item, "=")
		if name == "ro" {
			name = "read-only"
		}
		opt := find(name)
		switch {
		case opt == nil && isGeneric(name):
			continue
		case opt == nil:
			return fmt.Errorf("unknown option %q (there are %s)", name, names(false))
		case !hasValue && !opt.isSwitch:
			return fmt.Errorf("%s needs a value", name)
		case !hasValue:
			value = "true"
		}
		if err := f.add(opt, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func isGeneric(name string) bool {
	return name == "" || strings.HasPrefix(strings.ToLower(name), "x-") ||
		slices.Contains(generic, name) || slices.Contains(generic, strings.TrimPrefix(name, "no"))
}

// splitList cuts at the commas between options, but not at those within a value.
func splitList(list string) []string {
	var items []string
	for piece := range strings.SplitSeq(list, ",") {
		if last := len(items) - 1; last >= 0 && continues(items[last], piece) {
			items[last] += "," + piece
		} else {
			items = append(items, piece)
		}
	}
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, `"`, "")
	}
	return items
}

// continues reports whether piece belongs to the value of item.
func continues(item, piece string) bool {
	if strings.Count(item, `"`)%2 == 1 {
		return true
	}
	name, value, _ := strings.Cut(item, "=")
	switch find(name) {
	case find("rule"):
		_, err := records.ParseRule(value + "," + piece)
		return strings.Count(value, "{") > strings.Count(value, "}") || err == nil && !strings.Contains(piece, "=")
	case find("exclude-encoding"):
		_, err := codec.Lookup(piece)
		return err == nil
	}
	return false
}
