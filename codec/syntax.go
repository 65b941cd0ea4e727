package codec

import (
	"bytes"
	"path"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Syntax is the set of the kinds of declaration that a file may hold.
type Syntax uint32

// NoSyntax is for files that declare nothing.
const NoSyntax Syntax = 0

// The kinds of declaration. Each has a row in the table of kinds.
const (
	XML Syntax = 1 << iota
	htmlProlog
	htmlMeta
	CSS
	sass
	jspEncoding
	jspContentType
	aspCodePage
	serverMeta
	aspNetMeta
	Python
	Ruby
	gettext
	mail
	latex
	pod
	mysql
	postgres
	resourceScript
	batch
	emacs
	vim

	// strayXML has a prolog out of place, which an edit may put back.
	strayXML

	HTML = htmlProlog | htmlMeta
	// Modelines are what editors obey in a file of any type.
	Modelines = emacs | vim
)

const (
	// HeadSize is the number of leading bytes in which declarations are looked for.
	HeadSize = 4096
	// TailSize is the number of last stored bytes that hold any closing modeline.
	TailSize = mixedWindow
	// tailText is how much text at the end is searched. Even as UTF-16 it fits in TailSize.
	tailText = TailSize / 2
)

// A kind is one way in which files declare their encoding.
type kind struct {
	syntax     Syntax
	extensions string
	dialect    *dialect
	// find looks at the start of a file, and findAtEnd at its last lines.
	find, findAtEnd finder
	// anywhere says that the declaration also counts past the head, so a conversion must update it there.
	anywhere bool
	role     role
}

// A role says what a label describes. One that describes a program's output may
// differ from the file's encoding on purpose.
type role uint8

const (
	ofFile role = iota
	// ofFileIfFirst is ofOutput where a stronger or earlier label describes the file.
	ofFileIfFirst
	ofOutput
)

// Most patterns have a label in this shape. Emacs adds the line ending to its own.
const (
	anyLabel    = `([-\w.:]+)`
	codingLabel = `([-\w.]+?)(?:-unix|-dos|-mac)?(?:[^-\w.]|$)`
)

var (
	findProlog = inOpeningTag(`^\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']` + anyLabel + `["']`)
	findEmacs  = inFirstLines(2, "-*-", `^(?:(?:#!|'\\").*\n)??.*?-\*-(?:.*[;\s])?coding:[ \t]*`+codingLabel)
	// vimOption follows "vim:", in a list of options with or without "set".
	vimOption = inLines("enc", `(?:^|\s)(?:vi|[vV]im[<=>]?\d*|ex):(?:.*[\s:])?(?:fileencoding|fenc)=([-\w.]+)`)
)

// kinds lists the declarations, strongest first.
var kinds = [...]kind{
	{syntax: XML | strayXML, dialect: &xmlLabels, find: findProlog, extensions: "xml xsd xsl xslt svg xhtml jspx tagx"},
	{syntax: htmlProlog, dialect: &webLabels, find: findProlog, extensions: "html htm shtml hta"},
	{syntax: htmlMeta, dialect: &webLabels, find: findMeta, extensions: "html htm shtml hta xhtml"},
	{syntax: CSS, dialect: &webLabels, extensions: "css",
		find: inFirstLines(1, "@", `(?i)^@charset\s+["']`+anyLabel+`["']`)},
	{syntax: sass, dialect: &webLabels, extensions: "scss sass less",
		find: inLines("@charset", `^\s*@charset\s+["']`+anyLabel+`["']`)},
	{syntax: jspEncoding, dialect: &xmlLabels, extensions: "jsp jspf tag",
		find: inDirectives(`\spageEncoding\s*=\s*["']\s*` + anyLabel)},
	{syntax: jspContentType, dialect: &xmlLabels, extensions: "jsp jspf", role: ofFileIfFirst,
		find: inDirectives(`\scontentType\s*=\s*["'][^"']*;\s*(?i:charset)\s*=\s*` + anyLabel)},
	{syntax: aspCodePage, dialect: &codePageNumbers, extensions: "asp",
		find: inDirectives(`(?i)\bcodepage\s*=\s*"?(\d+)`)},
	{syntax: serverMeta, dialect: &webLabels, find: findMetaOutsideCode, role: ofFileIfFirst,
		extensions: "php php3 php4 php5 phtml asp jsp jspf erb rhtml cfm tpl vm ftl"},
	{syntax: aspNetMeta, dialect: &webLabels, find: findMetaOutsideCode, role: ofOutput, extensions: "aspx ascx master cshtml"},
	{syntax: Python, dialect: &scriptLabels, extensions: "py pyw pyi pyx",
		find: inFirstLines(2, "coding", `^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*`+codingLabel)},
	{syntax: Ruby, dialect: &scriptLabels, extensions: "rb rbw rake gemspec",
		find: inFirstLines(2, "coding", `(?i)^(?:#!.*\n)??[ \t]*#.*?coding[ \t]*[:=][ \t]*`+codingLabel)},
	{syntax: gettext, dialect: &iconvLabels, extensions: "po pot", anywhere: true,
		find: first(inLines("charset=", `^\s*(?:msgstr\s*)?"(?:.*\\n)?Content-Type:[^"\\]*charset=`+anyLabel))},
	{syntax: mail, dialect: &mailLabels, find: findMailCharsets, extensions: "eml mbox", anywhere: true},
	{syntax: latex, dialect: &inputencOptions, extensions: "tex ltx sty cls dtx", anywhere: true,
		find: inLines("{inputenc}", `^[^%]*\\(?:usepackage|RequirePackage)\s*\[(?:[^\]]*,)?\s*([-\w]+)\s*\]\s*\{inputenc\}`)},
	{syntax: pod, dialect: &mailLabels, extensions: "pod pm pl t", anywhere: true,
		find: inLines("=encoding", `^=encoding\s+`+anyLabel)},
	// A collation belongs to its character set, so it is part of the label.
	{syntax: mysql, dialect: &mysqlNames, extensions: "sql ddl", anywhere: true,
		find: inLines("names", `(?i)^\s*(?:/\*!\d*\s*)?SET\s+NAMES\s+(?:(\w+(?:\s+COLLATE\s+\w+)?)|["'](\w+(?:["']\s+COLLATE\s+["']\w+)?)["'])\s*(?:;|\*/|$)`)},
	{syntax: postgres, dialect: &postgresNames, extensions: "sql ddl", anywhere: true,
		find: inLines("client_encoding", `(?i)^\s*SET\s+client_encoding\s*(?:=|\sTO\s)\s*'?([-\w]+)`)},
	// Visual Studio keeps a copy of the pragma in a string, from which it writes the file anew.
	{syntax: resourceScript, dialect: &codePageNumbers, extensions: "rc rc2 dlg", anywhere: true,
		find: inLines("code_page", `^\s*"?#\s*pragma\s+code_page\s*\(\s*(\d+)`)},
	{syntax: batch, dialect: &codePageNumbers, extensions: "bat cmd", anywhere: true, role: ofFileIfFirst,
		find: inLines("chcp", `(?i)^(?:@?echo off\s*&+)?[\s@]*(?:\d?>\s*nul\s+)*chcp(?:\.com)?\s+(\d+)`)},
	{syntax: emacs, dialect: &emacsNames, find: findEmacs,
		findAtEnd: after("Local Variables:", first(inLines("coding:", `^\W*(?:dnl|rem)?\s*coding:[ \t]*`+codingLabel)))},
	{syntax: vim, dialect: &iconvLabels, find: firstLines(vimLines, vimOption), findAtEnd: lastLines(vimLines, vimOption)},
}

// vimLines is how many lines vim searches at each end of a file.
const vimLines = 5

var syntaxByExtension = sync.OnceValue(func() map[string]Syntax {
	syntaxes := map[string]Syntax{}
	for _, k := range &kinds {
		for extension := range strings.FieldsSeq(k.extensions) {
			syntaxes["."+extension] |= k.syntax &^ strayXML
		}
	}
	return syntaxes
})

// SyntaxOf returns the syntax of a file, from its name and its first bytes. It always includes [Modelines].
func SyntaxOf(name string, head []byte) Syntax {
	s := Modelines | syntaxByExtension()[strings.ToLower(path.Ext(name))]
	if s&(XML|HTML|Python|Ruby|CSS) != 0 {
		return s
	}
	head = asciiCompatible(head[:min(len(head), HeadSize)])
	// A #! line counts anywhere, since an edit may have pushed it down.
	_, script, _ := bytes.Cut(head, []byte("#!"))
	script = script[:firstLineLen(script)]
	switch prolog := bytes.Index(head, []byte("<?xml")); {
	case prolog == 0:
		return s | XML
	case bytes.Contains(script, []byte("python")) || bytes.Contains(script, []byte("pypy")):
		return s | Python
	case bytes.Contains(script, []byte("ruby")):
		return s | Ruby
	case bytes.Contains(script, []byte("perl")):
		return s | pod
	case prolog > 0:
		return s | strayXML
	}
	return s
}

// wideEncodingOf returns the UTF-16 or UTF-32 that a file's first bytes suggest, or nil.
func wideEncodingOf(head []byte) *Encoding {
	for _, e := range []*Encoding{UTF32LE, UTF32BE, UTF16LE, UTF16BE} {
		if r, _ := e.DecodeRune(head); r == '\uFEFF' || 0 < r && r < utf8.RuneSelf {
			return e
		}
	}
	return nil
}

// asciiCompatible returns head without its BOM, and decoded if it is UTF-16 or UTF-32.
func asciiCompatible(head []byte) []byte {
	if e := wideEncodingOf(head); e != nil {
		return Form{Encoding: e, BOM: true}.Decode(head)
	}
	return bytes.TrimPrefix(head, []byte(byteOrderMark))
}
