package workspace

import (
	"os"
	"path/filepath"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/worktrees"
	"github.com/utf8fs/utf8fs/records"
)

// rootOf returns the nearest folder at or above a real path that has a config
// file or a repository, and else the path's own folder. The search stops short
// of the folder that holds the state: a home under version control is no project.
func rootOf(path, stateDir string) string {
	path = folderOf(path)
	stateDir, _ = mounts.Resolve(stateDir)
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if has(dir, config.FileName) {
			return dir
		}
		if records.Within(stateDir, dir) {
			break
		}
		// A submodule's link is relative, and leads nowhere without the project around it.
		if link := worktrees.GitLink(dir); has(dir, ".svn") || has(dir, ".git") && (link == "" || filepath.IsAbs(link)) {
			return dir
		}
	}
	return path
}

// folderOf returns the nearest folder at or above a real path.
func folderOf(path string) string {
	for path != filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
