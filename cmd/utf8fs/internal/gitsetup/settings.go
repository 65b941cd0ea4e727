package gitsetup

import (
	"fmt"
	"slices"
	"strings"
)

// A setting is one line of git's configuration.
type setting struct {
	scope, key, value string
}

// settings are in git's order: for a key with one value, the last counts.
type settings []setting

// settingsIn returns the configuration that git has in dir; none if there is no git.
func settingsIn(dir string) (list settings) {
	listed, _ := gitConfig(dir, "--list", "--show-scope", "--null")
	for fields := strings.Split(listed, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		list = append(list, setting{fields[0], key, value})
	}
	return list
}

func (list settings) last(key string) setting {
	for _, s := range slices.Backward(list) {
		if s.key == key {
			return s
		}
	}
	return setting{}
}

// placeBound returns, as a config file, what the user's config gives only to
// the source's path, such as the address for commits below ~/work. A mount that
// lies elsewhere would lose it.
func placeBound(inSource, elsewhere settings) (text []byte) {
	for _, s := range inSource {
		section, rest, _ := strings.Cut(s.key, ".")
		winner := inSource.last(s.key)
		if section == "include" || section == "includeif" || winner.scope != "global" && winner.scope != "system" ||
			slices.Contains(elsewhere, s) || slices.Contains(elsewhere, winner) {
			continue
		}
		if cut := strings.LastIndexByte(rest, '.'); cut >= 0 {
			section, rest = section+" "+quote(rest[:cut]), rest[cut+1:]
		}
		text = fmt.Appendf(text, "[%s]\n\t%s = %s\n", section, rest, quote(s.value))
	}
	return text
}
