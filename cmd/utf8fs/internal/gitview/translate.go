package gitview

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitpatch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/records"
)

// translator turns a patch of the views into one of the stored bytes. git applies it to copies of the
// views in the scratch store, each result is encoded as a save would be, and git compares the outcome.
type translator struct {
	*scratch
	// options say how git apply is to read and match a patch.
	options  []string
	reversed bool
	// threeWay lets a patch be translated against the blobs that it names, for git to merge.
	threeWay bool
}

// A patch is what the user has given.
type patch struct {
	given []byte
	// text is the view of that, if it came from a file of the mount.
	text []byte
	// origins has every path that the patch names, and for one that it renames or copies to, the path before.
	origins map[string]string
	// blobs holds the starts of the names that its headers give to each result.
	blobs map[string][]string
}

// A change is what a patch does to the stored bytes. Paths are stored ones.
type change struct {
	before, after entries
	// exact says that git gets there with the patch as it was given.
	exact bool
}

// errNotOurs is for a patch that fails for reasons that have nothing to do with forms.
var errNotOurs = errors.New("git is to judge the patch")

func (t *translator) apply(index string, input []byte, args ...string) ([]byte, error) {
	return t.s.output(t.use(t.s.here(slices.Concat([]string{"apply"}, t.options, args)...), index), input)
}

// read finds out what a patch is about.
func (t *translator) read(given, text []byte) (*patch, error) {
	p := &patch{given: given, text: text, origins: map[string]string{}, blobs: map[string][]string{}}
	for scanner := gitpatch.NewScanner(bytes.NewReader(text)); ; {
		section, _, err := scanner.Next()
		if err != nil {
			break
		}
		if section == nil {
			continue
		}
		if section.ChangesForm {
			return nil, ui.Errorf("%s: the patch changes the file's form, which a patch of its text cannot do", section.New.Path).
				Hintf("make the patch with: git diff --binary")
		}
		result := section.New
		if t.reversed {
			result = section.Old
		}
		if result.ID != "" {
			p.blobs[result.Path] = append(p.blobs[result.Path], result.ID)
		}
	}
	// git names only the result of a rename, so it is asked in both directions.
	forth, err1 := t.paths(text, t.reversed)
	back, err2 := t.paths(text, !t.reversed)
	if err := errors.Join(err1, err2); isGitError(err) {
		return nil, errNotOurs
	} else if err != nil {
		return nil, err
	}
	slices.Reverse(back)
	for _, name := range slices.Concat(forth, back) {
		p.origins[name] = name
	}
	for i := 0; i < len(forth) && len(forth) == len(back); i++ {
		p.origins[forth[i]] = p.origins[back[i]]
	}
	return p, nil
}

func (t *translator) paths(text []byte, reversed bool) (names []string, err error) {
	direction := "--no-reverse"
	if reversed {
		direction = "--reverse"
	}
	out, err := t.apply("", text, "--numstat", "-z", "--whitespace=nowarn", direction)
	for line := range strings.SplitSeq(string(out), "\x00") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
			names = append(names, fields[2])
		}
	}
	return names, err
}

// touched returns those of the files that the patch names.
func (t *translator) touched(p *patch, files entries) entries {
	found := entries{}
	for name := range p.origins {
		if e, ok := files[t.s.forms.storedName(name)]; ok {
			found[t.s.forms.storedName(name)] = e
		}
	}
	return found
}

// applied returns what a patch makes of files.
func (t *translator) applied(files entries, input []byte) (entries, error) {
	index, err := t.indexOf(files)
	if err == nil {
		_, err = t.apply(index, input, "--cached")
	}
	if err != nil {
		return nil, err
	}
	return t.list(index)
}

// translate works out what a patch does to files. If it does not apply, the error is git's, or errNotOurs.
func (t *translator) translate(p *patch, files entries) (*change, error) {
	c, err := t.translateOn(p, t.touched(p, files))
	if t.threeWay && (isGitError(err) || errors.Is(err, errNotOurs)) {
		index := t.newIndex()
		if _, failed := t.apply("", p.text, "--build-fake-ancestor="+index); failed != nil {
			return nil, err
		}
		if files, err = t.list(index); err != nil {
			return nil, err
		}
		return t.translateOn(p, files)
	}
	return c, err
}

func (t *translator) translateOn(p *patch, before entries) (*change, error) {
	literal, err := t.applied(before, p.given)
	if err != nil && !isGitError(err) {
		return nil, err
	}
	asGiven := &change{before, literal, true}
	if literal != nil && (p.addsLegacy() || p.predicts(before, literal)) {
		return asGiven, nil
	}
	views := maps.Clone(before)
	if err := t.showViews(views, t.s.forms.viewToEdit); err != nil {
		return nil, err
	}
	named := entries{}
	for name := range p.origins {
		if e, ok := views[t.s.forms.storedName(name)]; ok {
			named[name] = e
		}
	}
	texts, err := t.applied(named, p.text)
	switch {
	case isGitError(err) && literal != nil:
		return asGiven, nil
	case isGitError(err) && (maps.Equal(views, before) || p.addsLegacy() || bytes.Contains(p.given, []byte("\r\n"))):
		return nil, errNotOurs
	case err != nil:
		return nil, err
	}
	after, err := t.encodeAll(p, before, named, texts)
	return &change{before, after, literal != nil && maps.Equal(after, literal)}, err
}

// viewToEdit goes by the record that [session.encode] will use, so that the lines which a patch leaves keep their bytes.
func (f *forms) viewToEdit(name string, stored []byte) ([]byte, error) {
	r, err := f.record(name, stored)
	if err != nil || r.Binary() {
		return stored, err
	}
	return r.Form.Decode(stored), nil
}

// addsLegacy reports whether the patch adds lines that no view has.
func (p *patch) addsLegacy() bool {
	for line := range bytes.Lines(p.given) {
		if line[0] == '+' && !bytes.HasPrefix(line, []byte("+++ ")) && !utf8.Valid(line) {
			return true
		}
	}
	return false
}

// predicts reports whether every file that has changed is now the blob that the patch names.
// The patch was then made of stored bytes, whatever they look like.
func (p *patch) predicts(before, after entries) bool {
	for name, e := range after {
		if e.id != before[p.origins[name]].id && !p.names(name, e) {
			return false
		}
	}
	return true
}

func (p *patch) names(name string, e entry) bool {
	return slices.ContainsFunc(p.blobs[name], func(id string) bool { return strings.HasPrefix(e.id, id) })
}

// encodeAll returns the files that show as texts. views and texts are by the patch's paths.
func (t *translator) encodeAll(p *patch, before, views, texts entries) (entries, error) {
	after, contents := entries{}, map[string][]byte{}
	var refusals []error
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		stored, text, origin := t.s.forms.storedName(name), texts[name], p.origins[name]
		old, existed := before[t.s.forms.storedName(origin)]
		switch after[stored] = text; {
		case existed && text.id == views[origin].id:
			after[stored] = entry{text.mode, old.id}
		case text.isRegular() && (existed && old.id != views[origin].id || !p.names(name, text)):
			content, err := t.encodeFile(p.blobs[name], stored, text, t.s.forms.storedName(origin), old)
			contents[stored], refusals = content, append(refusals, err)
		}
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	return after, t.replace(after, maps.All(contents))
}

// encodeFile returns the bytes for the text in e, in place of old. hints name blobs that may be just those.
func (t *translator) encodeFile(hints []string, name string, e entry, origin string, old entry) ([]byte, error) {
	text, err := t.objects.blob(e.id)
	if err != nil {
		return nil, ui.At(name, err)
	}
	// A patch from the repository's own history gets back the very bytes that it was made of.
	for _, id := range hints {
		if known, err := t.objects.blob(id); err == nil {
			if view, err := t.s.forms.view(name, known); err == nil && bytes.Equal(view, text) {
				return known, nil
			}
		}
	}
	var stored []byte
	if old.isRegular() {
		if stored, err = t.objects.blob(old.id); err != nil {
			return nil, ui.At(origin, err)
		}
	}
	return t.s.encode(name, text, origin, stored)
}

// encode returns what a save of text at name would store, over the bytes that origin has. They are nil for a new file.
func (s *session) encode(name string, text []byte, origin string, stored []byte) ([]byte, error) {
	tree, err := s.forms.tree()
	if err != nil {
		return nil, err
	}
	base := save.Base{Path: s.forms.inSource(name), Stored: stored}
	var candidates []records.Candidate
	if stored != nil {
		if base.Record, err = s.forms.record(origin, stored); err != nil || base.Record.Binary() {
			return text, err
		}
		candidates = base.Record.Candidates(stored)
	}
	encoded, err := save.Encode(tree.Forms, base, text, tree.Options.Fold)
	if err == nil && isLegacy(encoded.Form.Encoding) {
		err = s.checkReadsBack(name, encoded)
	}
	if err == nil {
		return encoded.Stored, nil
	}
	shown := tree.View(base.Path)
	refusal := records.Explain(err, shown, path.Join(s.forms.place().Root, shown), encoded.Form, candidates)
	refusal.Program = "git " + s.subcommand
	_ = tree.Log.Write(refusal.Entry) // it is printed too, and a sandbox may have closed the log
	return nil, refusal
}

// checkReadsBack is needed as the mount, which has not seen the save, will have to detect the encoding.
func (s *session) checkReadsBack(name string, encoded save.Encoded) error {
	r, err := s.forms.record(name, encoded.Stored)
	if err != nil || !r.Binary() && bytes.Equal(r.Form.Encoding.Decode(encoded.Stored), encoded.Form.Encoding.Decode(encoded.Stored)) {
		return err
	}
	return records.Refuse(errors.ErrUnsupported, records.GitApply,
		"the new text is too short to be known as "+encoded.Form.Encoding.Name()+" afterwards", "apply it with: patch -p1 < PATCH")
}

// storedPatch returns the patch by which git makes the change.
func (t *translator) storedPatch(c *change) ([]byte, error) {
	tree, err := t.treeOf(c.before)
	if err != nil {
		return nil, err
	}
	index, err := t.indexOf(c.after)
	if err != nil {
		return nil, err
	}
	// A three-way merge follows a rename only if the patch says that it is one.
	return t.git(index, nil, "diff-index", "--cached", "--patch", "--binary", "--full-index", "--find-renames", "--unified=3", tree)
}
