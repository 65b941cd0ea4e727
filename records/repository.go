package records

import (
	"slices"
	"strings"
)

// A repository is where a version control system keeps its own files, which are never converted.
type repository struct {
	// name is that of a folder, or of a database.
	name string
	// stores are the names below it that hold the files' versions.
	stores []string
}

var repositories = []repository{
	{gitName, []string{"objects"}},
	{".svn", []string{"pristine"}},
	{".hg", []string{"store"}},
	{".sl", []string{"store"}},
	{".jj", []string{"store"}},
	{".bzr", []string{"repository"}},
	{"_darcs", []string{"patches", "pristine.hashed"}},
	{".pijul", []string{"changes"}},
	{name: "CVS"},
	{name: "CVSROOT"},
	{name: ".fslckout"},
	{name: "_FOSSIL_"},
}

func repositoryNamed(name string) *repository {
	for i := range repositories {
		if repositories[i].name == name {
			return &repositories[i]
		}
	}
	return nil
}

// RepositoryName reports whether version control keeps its own files under this name.
func RepositoryName(name string) bool { return repositoryNamed(name) != nil }

// RepositoryNames returns all such names.
func RepositoryNames() (names []string) {
	for _, r := range repositories {
		names = append(names, r.name)
	}
	return names
}

// InRepository reports whether path leads into version control's own files.
func InRepository(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if RepositoryName(name) {
			return true
		}
	}
	return false
}

// InStore reports whether a relative path lies among a repository's versions of files, and returns its work tree.
func InStore(path string) (workTree string, inside bool) {
	names := strings.Split(path, "/")
	at := slices.IndexFunc(names, RepositoryName)
	if at < 0 || at+1 == len(names) {
		return "", false
	}
	stores := repositoryNamed(names[at]).stores
	inside = slices.ContainsFunc(names[at+1:len(names)-1], func(name string) bool { return slices.Contains(stores, name) })
	if at == 0 {
		return ".", inside
	}
	return strings.Join(names[:at], "/"), inside
}
