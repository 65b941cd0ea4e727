package gitview

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

const grepValued = "-e -f -A -B -C -m --after-context --before-context --context --max-count --max-depth --threads"

// grepArguments are git grep's, in their parts.
type grepArguments struct {
	// search are the options and the pattern.
	search []string
	cached bool
	// revisions may end in patterns for paths, unless "--" has parted the two.
	revisions, paths []string
	parted           bool
}

func (c *commandLine) grepArguments() (g grepArguments) {
	options, operands, paths := c.parse(grepValued)
	_, g.search = spell(options, "")
	if !anyListed(options, "-e -f") {
		if len(operands) == 0 { // a "--" before the pattern only ends the options
			operands, paths = paths, nil
			if at := slices.Index(operands, "--"); at > 0 {
				operands, paths = operands[:at], operands[at+1:]
			}
		}
		if len(operands) > 0 {
			g.search, operands = append(g.search, "-e", operands[0]), operands[1:]
		}
	}
	g.cached, g.revisions, g.paths, g.parted = anyListed(options, "--cached"), operands, paths, paths != nil
	exists := func(name string) bool {
		_, err := os.Lstat(resolveIn(c.dir, name))
		return err == nil
	}
	if at := slices.IndexFunc(operands, exists); at >= 0 && !g.parted {
		g.revisions, g.paths = operands[:at], operands[at:]
	}
	return g
}

// routeGrep leaves a search of the work tree to git, which gets the view for that.
func routeGrep(c *commandLine) error {
	if g := c.grepArguments(); !g.cached && len(g.revisions) == 0 || c.has("--no-textconv --no-index --untracked") {
		return errExact
	}
	return nil
}

// grep has git search copies of the index or of the revisions, in which each file is its view.
func grep(s *session) error {
	g := s.grepArguments()
	x, err := s.scratchStore()
	if err != nil {
		return inGitsWords(err)
	}
	var found []object
	for i, name := range g.revisions {
		o, err := x.objects.get(name)
		if err != nil || o.kind == "" {
			if g.parted || !strings.ContainsAny(name, "*?[") && !strings.HasPrefix(name, ":") {
				return errExact // git says what is wrong
			}
			g.revisions, g.paths = g.revisions[:i], slices.Concat(g.revisions[i:], g.paths)
			break
		}
		found = append(found, o)
	}
	if g.cached == (len(found) > 0) {
		return errExact
	}
	search := &viewSearch{scratch: x, paths: g.paths, views: map[[2]string]entry{}}
	var index string
	var copies, renames []string
	if g.cached {
		index, err = search.copyIndex()
	}
	for i := 0; i < len(found) && err == nil; i++ {
		var id string
		id, err = search.copyObject(g.revisions[i], found[i])
		// Equal copies of different revisions must keep their names apart.
		id += strings.Repeat("^{}", len(slices.DeleteFunc(slices.Clone(copies), func(c string) bool { return !strings.HasPrefix(c, id) })))
		copies, renames = append(copies, id), append([]string{id, g.revisions[i]}, renames...)
	}
	if err != nil {
		return inGitsWords(err)
	}
	cmd := x.use(s.here(slices.Concat([]string{"grep"}, g.search, copies, []string{"--"}, g.paths)...), index)
	return s.filtered(cmd, s.paged(), replacing(strings.NewReplacer(renames...)))
}

func replacing(names *strings.Replacer) filter {
	return func(in io.Reader, out io.Writer) error {
		for lines := bufio.NewReader(in); ; {
			line, err := lines.ReadString('\n')
			if _, err := names.WriteString(out, line); err != nil {
				return err
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}

// viewSearch makes the copies for one search.
type viewSearch struct {
	*scratch
	paths []string
	// views are by path and blob, as revisions share most of their files.
	views map[[2]string]entry
}

// viewsIn returns the views of the files in an index that the search covers. They lie in the folder dir of the work tree.
func (v *viewSearch) viewsIn(index, dir string) (entries, error) {
	files, err := v.listed(v.s.here(slices.Concat([]string{"ls-files", "--stage", "-z", "--full-name", "--"}, v.paths)...), index)
	if err != nil {
		return nil, err
	}
	fresh := entries{}
	for name, e := range files {
		if _, known := v.views[[2]string{name, e.id}]; !known {
			fresh[name] = e
		}
	}
	err = v.showViews(fresh, func(name string, stored []byte) ([]byte, error) { return v.s.forms.view(path.Join(dir, name), stored) })
	for name, e := range files {
		key := [2]string{name, e.id}
		if view, ok := fresh[name]; ok {
			v.views[key] = view
		}
		files[name] = entry{e.mode, v.views[key].id}
	}
	return files, err
}

func (v *viewSearch) copyIndex() (string, error) {
	files, err := v.viewsIn("", "")
	if err != nil {
		return "", err
	}
	return v.indexOf(files)
}

func (v *viewSearch) copyObject(name string, o object) (string, error) {
	if o.kind == "blob" {
		path := v.s.pathOfBlob(name)
		file := entries{path: {"100644", o.id}}
		err := v.showViews(file, v.s.forms.view)
		return file[path].id, err
	}
	index := v.newIndex()
	if _, err := v.git(index, nil, "read-tree", o.id); err != nil {
		return "", err
	}
	files, err := v.viewsIn(index, v.s.pathOfBlob(name))
	if err != nil {
		return "", err
	}
	return v.treeOf(files)
}
