// Package worktrees finds a git repository's work trees from its files, as gitrepository-layout(5) describes them.
package worktrees

import (
	"os"
	"path/filepath"
	"strings"
)

// Marker is the last of the files that link a new worktree to its repository. git creates it before the checkout.
const Marker = "commondir"

// GitLink returns where the .git file of a linked worktree or a submodule leads, or "".
func GitLink(dir string) string {
	if link, ok := strings.CutPrefix(firstLine(filepath.Join(dir, ".git")), "gitdir: "); ok {
		return link
	}
	return ""
}

// Main returns the real path of the main work tree of the repository at dir, or "" if there is none.
func Main(dir string) string {
	if common := commonDir(dir); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return ""
}

// Linked returns the real paths of the linked worktrees of the repository at dir. A folder
// must itself say that it is one, since whoever can write to the repository could name any.
func Linked(dir string) (trees []string) {
	common := commonDir(dir)
	if common == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // there may be none
	for _, entry := range entries {
		own := filepath.Join(common, "worktrees", entry.Name())
		gitFile := follow(own, firstLine(filepath.Join(own, "gitdir")))
		if tree := filepath.Dir(gitFile); gitFile != "" && follow(tree, GitLink(tree)) == own {
			trees = append(trees, tree)
		}
	}
	return trees
}

// commonDir returns the real path of the folder that all work trees share, or "".
func commonDir(dir string) string {
	link := GitLink(dir)
	if link == "" {
		return follow(dir, ".git")
	}
	own := follow(dir, link)
	if own == "" {
		return ""
	}
	common := follow(own, firstLine(filepath.Join(own, Marker)))
	if common == "" {
		return own // a submodule, or a repository that is kept apart
	}
	if filepath.Dir(filepath.Dir(own)) != common || filepath.Dir(follow(own, firstLine(filepath.Join(own, "gitdir")))) != dir {
		return "" // the repository does not know this folder
	}
	return common
}

// follow returns the real path that a link in dir leads to, or "".
func follow(dir, link string) string {
	if link == "" {
		return ""
	}
	if !filepath.IsAbs(link) {
		link = dir + "/" + link
	}
	path, _ := filepath.EvalSymlinks(link)
	return path
}

func firstLine(path string) string {
	const longest = 8 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	text, _ := os.ReadFile(path)
	return strings.TrimRight(string(text), "\r\n")
}
