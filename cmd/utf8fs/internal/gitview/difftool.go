package gitview

import (
	"io"
	"os"
	"path/filepath"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
)

// difftool has git write the temporary files of blobs through [Smudge]. A work tree's file the tool opens itself, as the view.
func difftool(s *session) error {
	x, err := s.scratchFolder()
	if err != nil {
		return err
	}
	own := s.line("config", "--path", "--get", "core.attributesFile")
	if own == "" {
		own = filepath.Join(config.Home(), "git", "attributes")
	}
	attributes, _ := os.ReadFile(own) // most users have none
	file := filepath.Join(x.dir, "attributes")
	if err := os.WriteFile(file, append([]byte("* filter=utf8fs\n"), attributes...), 0o600); err != nil {
		return err
	}
	smudge, err := gitsetup.HelperCommand("--smudge", "--", "%f")
	if err != nil {
		return err
	}
	return s.inOurPlace(s.asTyped("-c", "core.attributesFile="+file, "-c", "filter.utf8fs.smudge="+smudge))
}

// Smudge writes the view of the blob that git has for a path. git runs it at the top of the work tree.
func Smudge(w *workspace.Workspace, name string, in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	// The tool inherits the filter, and a checkout from there must not write views.
	if err == nil && listed("diff difftool", callingGit().subcommand) {
		data, err = formsHere(w).view(name, data)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
