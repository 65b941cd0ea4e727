package records

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// A fileType is what a file's extension says of it.
type fileType struct {
	// language is the same for the extensions that one set of tools reads together.
	language string
	traits   trait
}

type trait uint8

const (
	// utf8ByConvention marks formats whose new files never follow their neighbours.
	utf8ByConvention trait = 1 << iota
	// mayDeclare marks formats that can open with an XML prolog or a coding comment.
	mayDeclare
	// namedText marks every format in the table of languages.
	namedText
	// countsBytes marks formats that hold text behind its length, or at offsets
	// which another file gives. Their bytes can look just like a text file's.
	countsBytes
)

// countedFormats are the resources of Visual Basic's forms, controls and designers.
const countedFormats = "frx ctx pgx dsx dox"

// languages lists text formats. An extension is in one row only.
var languages = [...]struct {
	extensions string
	traits     trait
}{
	{extensions: "c h cc cpp cxx c++ hh hpp hxx h++ inl ipp tcc cu cuh ino m mm"},
	{extensions: "rc rc2 dlg"},
	{extensions: "idl odl"},
	{extensions: "pas pp inc dpr dpk lpr"},
	{extensions: "dfm fmx"},
	{extensions: "bas cls frm ctl pag dsr dob vbp vbg bi"},
	{extensions: "vbs asp asa", traits: mayDeclare},
	{extensions: "vb"},
	{extensions: "cs"},
	{extensions: "aspx ascx ashx asmx master cshtml", traits: mayDeclare},
	{extensions: "java"},
	{extensions: "jsp jspf tag", traits: mayDeclare},
	{extensions: "kt kts"},
	{extensions: "groovy gradle"},
	{extensions: "asm s a51 a86 asx z80 mac"},
	{extensions: "f for ftn f77 f90 f95 f03 f08"},
	{extensions: "cob cbl cpy"},
	{extensions: "ada adb ads"},
	{extensions: "prg ch"},
	{extensions: "v vh sv svh"},
	{extensions: "vhd vhdl"},
	{extensions: "pl pm pod t"},
	{extensions: "php php3 php4 php5 phtml", traits: mayDeclare},
	{extensions: "rb rbw rake gemspec", traits: mayDeclare},
	{extensions: "js mjs cjs jsx"},
	{extensions: "pyx", traits: mayDeclare},
	{extensions: "tsx mts cts"},
	{extensions: "html htm shtml xhtml hta", traits: mayDeclare},
	{extensions: "css", traits: mayDeclare},
	{extensions: "scss sass less"},
	{extensions: "lua"},
	{extensions: "awk"},
	{extensions: "sed"},
	{extensions: "tcl tk"},
	{extensions: "lisp lsp el scm"},
	{extensions: "ml mli"},
	{extensions: "erl hrl"},
	{extensions: "r"},
	{extensions: "sql ddl pks pkb prc trg"},
	{extensions: "bat cmd"},
	{extensions: "ps1 psm1 psd1"},
	{extensions: "sh bash ksh zsh", traits: mayDeclare},
	{extensions: "mak mk"},
	{extensions: "nsi nsh"},
	{extensions: "iss isl"},
	{extensions: "tex sty bib ltx"},
	{extensions: "csv tsv"},
	{extensions: "srt ass ssa"},
	{extensions: "nfo diz ans"},
	{extensions: "txt text", traits: mayDeclare},
	{extensions: "log", traits: mayDeclare},
	{extensions: "ini"},
	{extensions: "inf"},
	{extensions: "cfg conf", traits: mayDeclare},
	{extensions: "properties"},
	{extensions: "po pot"},
	{extensions: "lng lang", traits: mayDeclare},
	{extensions: "diff patch"},
	{extensions: "eml mbox"},
	{extensions: "rst"},
	{extensions: "cue"},
	{extensions: "lrc"},
	{extensions: "m3u"},

	{extensions: "xsd xsl xslt", traits: utf8ByConvention | mayDeclare},
	{extensions: "xml svg", traits: utf8ByConvention | mayDeclare},
	{extensions: "py pyi pyw", traits: utf8ByConvention | mayDeclare},
	{extensions: "json jsonc jsonl json5 ipynb", traits: utf8ByConvention},
	{extensions: "toml lock", traits: utf8ByConvention},
	{extensions: "yaml yml", traits: utf8ByConvention},
	{extensions: "md markdown mdx", traits: utf8ByConvention},
	{extensions: "go mod sum", traits: utf8ByConvention},
	{extensions: "rs", traits: utf8ByConvention},
	{extensions: "swift", traits: utf8ByConvention},
	{extensions: "dart", traits: utf8ByConvention},
	{extensions: "zig", traits: utf8ByConvention},
}

// textNames are those of text files that have no extension, or one for their language or system.
var textNames = []string{
	"readme", "license", "licence", "copying", "copyright", "authors", "credits", "changelog", "changes", "news",
	"history", "install", "todo", "notes", "makefile", "version",
}

var fileTypes = sync.OnceValue(func() map[string]fileType {
	types := map[string]fileType{}
	for _, row := range languages {
		for extension := range strings.FieldsSeq(row.extensions) {
			types["."+extension] = fileType{row.extensions, row.traits | namedText}
		}
	}
	for extension := range strings.FieldsSeq(countedFormats) {
		types["."+extension] = fileType{countedFormats, countsBytes}
	}
	return types
})

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

// typeOf makes an extension that the table lacks a language of its own, which may hold anything.
func typeOf(name string) fileType {
	extension := extensionOf(name)
	if t, ok := fileTypes()[extension]; ok {
		return t
	}
	if stem, _, _ := strings.Cut(strings.ToLower(path.Base(name)), "."); slices.Contains(textNames, stem) {
		return fileType{extension, mayDeclare | namedText}
	}
	return fileType{extension, mayDeclare}
}

func (t fileType) is(traits trait) bool { return t.traits&traits != 0 }
