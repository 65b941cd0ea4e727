package source

import (
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"
)

// ignoresCase tries another spelling of the first name that has one.
func (r *Root) ignoresCase() (ignores bool) {
	const mostNames = 1000
	seen := 0
	_ = fs.WalkDir(treeFS{r}, ".", func(name string, _ fs.DirEntry, _ error) error {
		dir, base := path.Split(name)
		other := strings.Map(otherCase, base)
		if seen++; seen < mostNames && (other == base || !utf8.ValidString(base)) {
			return nil
		}
		one, _ := r.Stat(name)
		two, err := r.Stat(dir + other)
		ignores = other != base && err == nil && one.ID == two.ID
		return fs.SkipAll
	})
	return ignores
}

func otherCase(r rune) rune {
	if lower := r | 0x20; 'a' <= lower && lower <= 'z' {
		return r ^ 0x20
	}
	return r
}
