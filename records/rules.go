package records

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/editorconfig/editorconfig-core-go/v2"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

const (
	editorConfigName  = ".editorconfig"
	gitAttributesName = ".gitattributes"
	gitName           = ".git"
	maxRuleFile       = 1 << 20
)

// IsRuleFile reports whether a file of this name can hold rules.
func IsRuleFile(name string) bool { return name == editorConfigName || name == gitAttributesName }

// fileRule is a section of .editorconfig or a line of .gitattributes.
type fileRule struct {
	matches func(relative string) bool
	form    codec.Form
	// setsEncoding and setsEOL tell a rule that unsets from one that is silent.
	setsEncoding, setsEOL bool
	// binary is git's attribute, or with setsBinary alone the lack of it.
	binary, setsBinary bool
}

// ruleFiles are the rules of one folder, weakest first.
type ruleFiles struct {
	editor, git []fileRule
	root        bool // .editorconfig ends the search upward
	repository  bool // the folder has a .git entry
	versions    [2]Version
}

// ruling is what the rules say of one path.
type ruling struct {
	forms  []codec.Form // strongest first; each has an encoding
	eol    codec.EOL    // Keep if no rule names one
	expect detect.Expectation
}

// binary reports whether the strongest rule says that the file is not text.
func (r *ruling) binary() bool { return len(r.forms) > 0 && r.forms[0].Encoding == codec.Binary }

func (r *ruling) add(form codec.Form) {
	if form.Encoding != nil {
		r.forms = append(r.forms, form)
	}
	if r.eol == codec.Keep {
		r.eol = form.EOL
	}
}

func (r *ruling) encodings() []*codec.Encoding {
	list := make([]*codec.Encoding, len(r.forms))
	for i, form := range r.forms {
		list[i] = form.Encoding
	}
	return list
}

// rulesFor ranks a folder's pin, the options' rules, .gitattributes and .editorconfig.
func (f *Forms) rulesFor(name string, folderPin *codec.Encoding) ruling {
	var r ruling
	r.add(codec.Form{Encoding: folderPin})
	var git, editor fileRule
	inProject := "" // the path from the nearest folder with a .git entry, above which git reads no attributes
	for dir, aboveRoot := name, false; dir != "."; {
		dir = path.Dir(dir)
		files, relative := f.ruleFilesIn(dir), strings.TrimPrefix(name, dir+"/")
		if inProject == "" {
			git.inherit(files.git, relative)
			if files.repository {
				inProject = relative
			}
		}
		if !aboveRoot {
			editor.inherit(files.editor, relative)
			aboveRoot = files.root
		}
	}
	for _, rule := range slices.Backward(f.options.Rules) {
		if MatchGlob(rule.Glob, name) || inProject != "" && MatchGlob(rule.Glob, inProject) {
			r.add(rule.Form)
		}
	}
	switch t := typeOf(name); {
	case t.is(countsBytes):
		r.add(codec.Form{Encoding: codec.Binary})
	case git.binary && len(r.forms) == 0:
		r.expect = detect.ExpectBinary
	case t.is(namedText):
		r.expect = detect.ExpectText
	}
	r.add(git.form)
	r.add(editor.form)
	return r
}

// isRoot reports whether a folder is the top of a git work tree.
func (f *Forms) isRoot(dir string) bool { return f.ruleFilesIn(dir).repository }

// CheckRules takes in changes to the rule files above name, for a source that reports none.
func (f *Forms) CheckRules(name string) {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		f.ruleFilesIn(dir)
	}
}

// inherit fills in what is still open from weaker rules.
func (r *fileRule) inherit(rules []fileRule, relative string) {
	for _, rule := range slices.Backward(rules) {
		encoding, eol := rule.setsEncoding && !r.setsEncoding, rule.setsEOL && !r.setsEOL
		binary := rule.setsBinary && !r.setsBinary
		if !encoding && !eol && !binary || !rule.matches(relative) {
			continue
		}
		if binary {
			r.binary, r.setsBinary = rule.binary, true
		}
		if encoding {
			r.form.Encoding, r.form.BOM, r.setsEncoding = rule.form.Encoding, rule.form.BOM, true
		}
		if eol {
			r.form.EOL, r.setsEOL = rule.form.EOL, true
		}
	}
}

func (f *Forms) ruleFilesIn(dir string) *ruleFiles {
	return f.ruleFiles.get(dir, f.changedAt(dir), func(old *ruleFiles) *ruleFiles {
		names := [2]string{path.Join(dir, editorConfigName), path.Join(dir, gitAttributesName)}
		files := &ruleFiles{}
		for i, name := range names {
			if info, err := fs.Stat(f.fsys, name); err == nil && info.Mode().IsRegular() && info.Size() <= maxRuleFile {
				files.versions[i] = versionOf(name, info)
			}
		}
		if _, err := fs.Stat(f.fsys, path.Join(dir, gitName)); err == nil {
			files.repository = true
		}
		if old != nil && old.versions == files.versions && old.repository == files.repository {
			return old
		}
		for i, parse := range []func([]byte) error{files.parseEditorConfig, files.parseGitAttributes} {
			if files.versions[i] == (Version{}) {
				continue
			}
			text, err := fs.ReadFile(f.fsys, names[i])
			if err == nil {
				err = parse(text)
			}
			if err != nil {
				f.notice(Entry{Reason: BadRule, Path: names[i], Message: "a rule is ignored: " + err.Error()})
			}
		}
		if old != nil && (dir != "." || old.versions != files.versions) {
			f.generation.Add(1)
		}
		return files
	})
}

// set takes a rule's encoding and line ending, either of which may be "" or "unset".
func (r *fileRule) set(encoding, eol string) (err error) {
	if r.setsEncoding = encoding != ""; r.setsEncoding && encoding != "unset" {
		r.form, err = codec.ParseForm(encoding)
	}
	if r.setsEOL = eol != ""; err == nil && r.setsEOL && eol != "unset" {
		r.form.EOL, err = codec.ParseEOL(eol)
	}
	return err
}

func (files *ruleFiles) parseEditorConfig(text []byte) error {
	config, _, err := editorconfig.ParseGraceful(bytes.NewReader(text))
	if err != nil {
		return err
	}
	files.root = config.Root
	for _, section := range config.Definitions {
		var rule fileRule
		if bad := rule.set(strings.ToLower(section.Charset), strings.ToLower(section.EndOfLine)); bad != nil {
			err = fmt.Errorf("[%s]: %w", section.Selector, bad)
			continue
		}
		selector := "/" + strings.TrimPrefix(section.Selector, "/")
		if !strings.Contains(section.Selector, "/") {
			selector = "/**" + selector
		}
		rule.matches = selectorMatcher(selector)
		files.editor = append(files.editor, rule)
	}
	return err
}

func (files *ruleFiles) parseGitAttributes(text []byte) (err error) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		number++
		glob, attributes := splitAttributeLine(strings.TrimSpace(line))
		var encoding, eol string
		rule := fileRule{matches: func(relative string) bool { return MatchGlob(glob, relative) }}
		for _, attribute := range attributes {
			key, value, ok := strings.Cut(strings.TrimLeft(attribute, "-!"), "=")
			if !ok {
				value = "unset"
			}
			switch key {
			case "working-tree-encoding", "encoding":
				encoding = value
			case "eol":
				eol = value
			case "binary":
				rule.binary, rule.setsBinary = attribute == key, true
			case "text":
				if attribute == key { // it takes back the binary of a wider pattern
					rule.binary, rule.setsBinary = false, true
				}
			}
		}
		if bad := rule.set(encoding, eol); bad != nil {
			err = fmt.Errorf("line %d: %w", number, bad)
		} else if rule.setsEncoding || rule.setsEOL || rule.setsBinary {
			files.git = append(files.git, rule)
		}
	}
	return err
}

// splitAttributeLine gives no attributes for lines that match no file in git:
// comments, macros, negations and folders.
func splitAttributeLine(line string) (glob string, attributes []string) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		glob, _ = strconv.Unquote(quoted)
		attributes = strings.Fields(line[len(quoted):])
	} else if words := strings.Fields(line); len(words) > 0 {
		glob, attributes = words[0], words[1:]
	}
	if glob == "" || glob[0] == '#' || glob[0] == '!' || strings.HasPrefix(glob, "[attr]") || strings.HasSuffix(glob, "/") {
		return "", nil
	}
	return strings.NewReplacer("{", `\{`, "}", `\}`).Replace(glob), attributes
}

// selectorMatcher compiles an .editorconfig section's name once.
func selectorMatcher(selector string) func(string) bool {
	var mu sync.Mutex // the parser's cache has no lock of its own
	parser := editorconfig.NewCachedParser()
	return func(relative string) bool {
		mu.Lock()
		defer mu.Unlock()
		ok, _ := parser.FnmatchCase(selector, "/"+relative)
		return ok
	}
}
