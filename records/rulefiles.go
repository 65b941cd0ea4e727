package records

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records/internal/editorconfig"
	"github.com/utf8fs/utf8fs/records/internal/gitattr"
)

const (
	editorConfigName  = ".editorconfig"
	gitAttributesName = ".gitattributes"
	gitInfoName       = "attributes" // in .git/info
	gitName           = ".git"
	maxRuleFile       = 1 << 20
)

// IsRuleFile reports whether a file of this name can hold rules.
func IsRuleFile(name string) bool {
	return name == editorConfigName || name == gitAttributesName || name == gitInfoName
}

// ruleFiles are the rules of one folder.
type ruleFiles struct {
	editor       editorconfig.File
	git, gitInfo gitattr.File
	repository   bool // the folder has a .git entry
	versions     [3]Version
	// outside is for the source's root. It holds the folders above that have rules or a .git entry,
	// each with the path from there to the root.
	outside ruledFolders
}

// ruleFilesIn takes a folder of the source, or a path of ".." to one above it.
func (f *Forms) ruleFilesIn(dir string) *ruleFiles {
	return f.ruleFiles.get(dir, f.changedAt(dir), func(old *ruleFiles) *ruleFiles {
		files, names := f.findRuleFiles(dir)
		if old != nil && old.versions == files.versions && old.repository == files.repository && slices.Equal(old.outside, files.outside) {
			return old
		}
		for i, parse := range []func([]byte) error{files.parseEditorConfig, parseAttributes(&files.git), parseAttributes(&files.gitInfo)} {
			if files.versions[i] == (Version{}) {
				continue
			}
			text, err := fs.ReadFile(f.reach(names[i]))
			if err == nil {
				err = parse(text)
			}
			if err != nil {
				f.notice(Entry{Reason: BadRule, Path: names[i], Message: "a rule is ignored: " + err.Error()})
			}
		}
		// A new repository at the root changes nothing by itself, unless it shuts out one above.
		if old != nil && (dir != "." || old.versions != files.versions || files.outside != nil) {
			f.generation.Add(1)
		}
		return files
	})
}

// findRuleFiles returns the versions of a folder's rule files, and their names.
func (f *Forms) findRuleFiles(dir string) (files *ruleFiles, names [3]string) {
	files, names = &ruleFiles{}, [3]string{path.Join(dir, editorConfigName), path.Join(dir, gitAttributesName)}
	if info, err := fs.Stat(f.reach(path.Join(dir, gitName))); err == nil {
		files.repository = true
		if common := f.commonGitDir(dir, info); common != "" {
			names[2] = path.Join(common, "info", gitInfoName)
		}
	}
	for i, name := range names {
		if name == "" {
			continue
		}
		if info, err := fs.Stat(f.reach(name)); err == nil && info.Mode().IsRegular() && info.Size() <= maxRuleFile {
			files.versions[i] = versionOf(name, info)
		}
	}
	if dir == "." && f.IsFolder {
		files.outside = f.foldersOutside()
	}
	return files, names
}

func (f *Forms) foldersOutside() (folders ruledFolders) {
	up, down := "..", ""
	for dir := f.root; dir != filepath.Dir(dir); dir, up = filepath.Dir(dir), up+"/.." {
		down = path.Join(filepath.Base(dir), down)
		if files := f.ruleFilesIn(up); files.repository || files.versions != [3]Version{} {
			folders = append(folders, ruledFolder{ruleFiles: files, relative: down})
		}
	}
	return folders
}

// reach returns where to read a path from the source's root, which may lead out of it.
func (f *Forms) reach(name string) (fs.FS, string) {
	if filepath.IsLocal(name) {
		return f.fsys, name
	}
	dir, base := filepath.Split(f.RealPath(name))
	return os.DirFS(dir), base
}

// commonGitDir returns the folder that has a work tree's info/attributes, or "". In
// a submodule or a linked work tree, .git is a file that leads there.
func (f *Forms) commonGitDir(dir string, dotGit fs.FileInfo) string {
	if dotGit.IsDir() {
		return path.Join(dir, gitName)
	}
	gitDir := f.followGitFile(dir, gitName, "gitdir: ")
	if gitDir == "" {
		return ""
	}
	if common := f.followGitFile(gitDir, "commondir", ""); common != "" {
		return common
	}
	return gitDir
}

// followGitFile returns the path that a small file in dir gives after a prefix, as one from the source's root, or "".
func (f *Forms) followGitFile(dir, name, prefix string) string {
	fsys, name := f.reach(path.Join(dir, name))
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxRuleFile {
		return ""
	}
	text, _ := fs.ReadFile(fsys, name) // what cannot be read leads nowhere
	target, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = f.RealPath(path.Join(dir, target))
	}
	relative, _ := filepath.Rel(f.root, target) // both are absolute
	if !filepath.IsLocal(relative) {
		relative, _ = filepath.Rel(f.root, outsideViews(target))
	}
	return relative
}

// outsideViews returns the stored path for one in a utf8fs mount, as git writes when
// it runs there. A mount that read through itself would wait for itself.
func outsideViews(name string) string {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("fuse.utf8fs")) // with no list there is no mount
	for _, m := range mounts {
		if below, ok := strings.CutPrefix(name, m.Mountpoint+"/"); ok {
			return filepath.Join(m.Source, m.Root, below)
		}
	}
	return name
}

// parseEditorConfig and parseAttributes return an error for the values that are of no use.
func (files *ruleFiles) parseEditorConfig(text []byte) (err error) {
	files.editor = editorconfig.Parse(text)
	for _, section := range files.editor.Sections {
		bad := checkEncoding(propertyText(section.Properties[propertyCharset]))
		if eol := propertyText(section.Properties[propertyEOL]); eol != "" && bad == nil {
			_, bad = codec.ParseEOL(eol)
		}
		if bad != nil {
			err = fmt.Errorf("[%s]: %w", section.Name, bad)
		}
	}
	return err
}

func parseAttributes(into *gitattr.File) func([]byte) error {
	return func(text []byte) (err error) {
		*into = gitattr.Parse(text)
		for _, line := range *into {
			for _, a := range line.Assignments {
				if bad := checkAttribute(a.Name, labelIn(a.Value)); bad != nil {
					err = fmt.Errorf("line %d: %w", line.Number, bad)
				}
			}
		}
		return err
	}
}

func checkAttribute(name, label string) error {
	switch {
	case name == attrWorkingTree || name == attrEncoding:
		return checkEncoding(label)
	case name == attrEOL && label != "" && label != "lf" && label != "crlf":
		return errors.New("git knows only eol=lf and eol=crlf")
	}
	return nil
}

func checkEncoding(label string) (err error) {
	if label != "" {
		_, err = codec.ParseForm(label)
	}
	return err
}
