package gitsetup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// oldestGit has git config --fixed-value, and reverses the order of a patch's files under git apply -R.
var oldestGit = []int{2, 30}

// RealGit returns the first git on the PATH that is not utf8fs.
func RealGit() (string, error) {
	self, _ := os.Stat("/proc/self/exe") // failing that, our own folders are still left out
	for _, dir := range filepath.SplitList(withoutWrapper(os.Getenv("PATH"))) {
		git := filepath.Join(dir, "git")
		if info, err := os.Stat(git); err == nil && filepath.IsAbs(git) && !info.IsDir() && info.Mode()&0o111 != 0 && !os.SameFile(info, self) {
			return git, nil
		}
	}
	return "", &ui.Error{Err: &exec.Error{Name: "git", Err: exec.ErrNotFound}, Status: 127}
}

func checkVersion() error {
	git, err := RealGit()
	if err != nil {
		return err
	}
	out, err := exec.Command(git, "version").Output()
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(string(out), "git version %d.%d", &major, &minor)
	}
	if err != nil {
		return ui.Errorf("%s does not tell its version", git)
	}
	if slices.Compare([]int{major, minor}, oldestGit) < 0 {
		return ui.Errorf("git %d.%d is older than %d.%d", major, minor, oldestGit[0], oldestGit[1])
	}
	return nil
}
