package records

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records/internal/gitattr"
)

// The attributes of git, and the properties of EditorConfig, that bear on forms.
const (
	attrWorkingTree = "working-tree-encoding"
	attrEncoding    = "encoding" // what gitk and git gui show a file in
	attrEOL         = "eol"
	attrText        = "text"
	attrCRLF        = "crlf" // the old name of text
	attrBinary      = "binary"

	propertyCharset = "charset"
	propertyEOL     = "end_of_line"
)

// ruling is what the rules say of one path.
type ruling struct {
	forms  []codec.Form // strongest first; each has an encoding
	eol    codec.EOL    // Keep if no rule names one
	expect detect.Expectation
	// git is the encoding from which git converts the file when it commits, if it does.
	git codec.Charset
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

// rulesFor ranks a folder's pin, the options' rules, git's attributes and .editorconfig.
func (f *Forms) rulesFor(name string, folderPin *codec.Encoding) ruling {
	var r ruling
	r.add(codec.Form{Encoding: folderPin})
	folders := f.foldersAbove(name)
	inProject := "" // the path from the nearest folder of the source that has a .git entry
	if top := folders.workTree(); top >= 0 && folders[top].inSource {
		inProject = folders[top].relative
	}
	for _, rule := range slices.Backward(f.options.Rules) {
		if MatchGlob(rule.Glob, name) || inProject != "" && MatchGlob(rule.Glob, inProject) {
			r.add(rule.Form)
		}
	}
	attributes := folders.attributes()
	switch t := typeOf(name); {
	case t.is(countsBytes):
		r.add(codec.Form{Encoding: codec.Binary})
	case attributes[attrBinary] == gitattr.Set && attributes[attrText] != gitattr.Set && len(r.forms) == 0:
		r.expect = detect.ExpectBinary
	case t.is(namedText):
		r.expect = detect.ExpectText
	}
	workingTree := labelIn(attributes[attrWorkingTree])
	if workingTree != "" {
		r.git = codec.IconvCharset(workingTree)
	}
	r.add(ruledForm(cmp.Or(workingTree, labelIn(attributes[attrEncoding])), gitEOL(attributes)))
	r.add(ruledForm(folders.property(propertyCharset), folders.property(propertyEOL)))
	return r
}

// ruledForm takes what it can of a rule's two values. A bad one was logged when its file was read.
func ruledForm(encoding, eol string) (form codec.Form) {
	if encoding != "" {
		form, _ = codec.ParseForm(encoding)
	}
	if eol != "" {
		form.EOL, _ = codec.ParseEOL(eol)
	}
	return form
}

// labelIn returns an attribute's text, or "" if it has none.
func labelIn(value gitattr.Value) string {
	if value == gitattr.Set || value == gitattr.Unset {
		return ""
	}
	return string(value)
}

// gitEOL returns the line ending that the attributes give a file in the work tree, or "".
func gitEOL(attributes map[string]gitattr.Value) string {
	switch text, eol := cmp.Or(attributes[attrText], attributes[attrCRLF]), attributes[attrEOL]; {
	case text == gitattr.Unset:
	case eol == "lf" || eol == "crlf":
		return string(eol)
	case text == "input":
		return "lf"
	}
	return ""
}

// GitConverts reports whether git keeps the file at path as UTF-8, whatever it is in the work tree.
func (f *Forms) GitConverts(name string) bool {
	label := labelIn(f.foldersAbove(name).attributes()[attrWorkingTree])
	return label != "" && codec.IconvCharset(label).Encoding != codec.UTF8
}

// isRoot reports whether a folder is the top of a git work tree.
func (f *Forms) isRoot(dir string) bool { return f.ruleFilesIn(dir).repository }

// CheckRules takes in changes to the rule files above name, for a source that reports none.
func (f *Forms) CheckRules(name string) { f.foldersAbove(name) }

// A ruledFolder is one of the folders that hold a file.
type ruledFolder struct {
	*ruleFiles
	// relative is the file's path from here.
	relative string
	inSource bool
}

// ruledFolders go from the innermost outward.
type ruledFolders []ruledFolder

// foldersAbove returns the folders that hold a file, also those above the source.
func (f *Forms) foldersAbove(name string) ruledFolders {
	folders := make(ruledFolders, 0, 8)
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		folders = append(folders, ruledFolder{f.ruleFilesIn(dir), strings.TrimPrefix(name, dir+"/"), true})
	}
	if len(folders) > 0 {
		for _, outer := range folders[len(folders)-1].outside {
			outer.relative += "/" + name
			folders = append(folders, outer)
		}
	}
	return folders
}

// workTree returns the index of the nearest folder with a .git entry, or -1.
func (folders ruledFolders) workTree() int {
	return slices.IndexFunc(folders, func(folder ruledFolder) bool { return folder.repository })
}

// attributes returns what git would say. Outside a repository, the source's root counts as the top of one.
func (folders ruledFolders) attributes() map[string]gitattr.Value {
	top := folders.workTree()
	if top < 0 {
		for top+1 < len(folders) && folders[top+1].inSource {
			top++
		}
	}
	var levels []gitattr.Level
	if top >= 0 && folders[top].gitInfo != nil {
		levels = append(levels, gitattr.Level{File: folders[top].gitInfo, Path: folders[top].relative, Top: true})
	}
	for i, folder := range folders[:top+1] {
		if folder.git != nil {
			levels = append(levels, gitattr.Level{File: folder.git, Path: folder.relative, Top: i == top})
		}
	}
	if levels == nil {
		return nil
	}
	return gitattr.Check(levels, attrWorkingTree, attrEncoding, attrEOL, attrText, attrCRLF)
}

// property returns what EditorConfig would say, or "".
func (folders ruledFolders) property(key string) string {
	for _, folder := range folders {
		if value, found := folder.editor.Get(folder.relative, key); found {
			return propertyText(value)
		}
		if folder.editor.Root {
			break
		}
	}
	return ""
}

func propertyText(value string) string {
	if value = strings.ToLower(value); value != "unset" {
		return value
	}
	return ""
}
