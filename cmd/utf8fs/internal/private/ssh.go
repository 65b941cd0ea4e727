package private

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// In a user namespace root's files show as nobody's. ssh ends with "Bad owner or
// permissions" unless the user's config file, and each one that is included, belongs to
// root or to the user. So there they are covered by copies of the user's own.

var includeLine = regexp.MustCompile(`(?im)^\s*include[\s=]+(.*)$`)

// sshIncludes returns the real paths of root's files whose owner ssh checks.
func sshIncludes() (roots []string) {
	if os.Geteuid() == 0 {
		return nil
	}
	home, _ := os.UserHomeDir()
	var seen []string
	var read func(path, base string)
	read = func(path, base string) {
		path, err := filepath.EvalSymlinks(path)
		info, _ := os.Stat(path)
		if err != nil || info == nil || !info.Mode().IsRegular() || slices.Contains(seen, path) {
			return
		}
		seen = append(seen, path)
		text, err := os.ReadFile(path)
		if st, ok := info.Sys().(*syscall.Stat_t); err == nil && ok && st.Uid == 0 && info.Mode()&0o022 == 0 {
			roots = append(roots, path)
		}
		for _, line := range includeLine.FindAllSubmatch(text, -1) {
			for pattern := range strings.FieldsSeq(string(line[1])) {
				if pattern = strings.Trim(pattern, `"`); strings.HasPrefix(pattern, "~/") {
					pattern = home + pattern[1:]
				} else if !filepath.IsAbs(pattern) {
					pattern = filepath.Join(base, pattern)
				}
				matches, _ := filepath.Glob(pattern)
				for _, match := range matches {
					read(match, base)
				}
			}
		}
	}
	read("/etc/ssh/ssh_config", "/etc/ssh")
	read(filepath.Join(home, ".ssh", "config"), filepath.Join(home, ".ssh"))
	return roots
}

// adopt covers each file by a copy in memory.
func adopt(paths []string) (err error) {
	if len(paths) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "utf8fs-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(dir)) }()
	if err := mountMemory(dir); err != nil {
		return err
	}
	for i, path := range paths {
		copied := filepath.Join(dir, strconv.Itoa(i))
		text, failure := os.ReadFile(path)
		if failure == nil {
			failure = errors.Join(os.WriteFile(copied, text, 0o444), bind(copied, path))
		}
		err = errors.Join(err, failure)
	}
	return errors.Join(err, detach(dir))
}
