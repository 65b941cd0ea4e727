// Package survey finds what scan reports: each file's form, and what needs attention.
package survey

import (
	"bytes"
	"cmp"
	"path"
	"sync"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Row is what is known of one file. It is also a line of scan --json.
type Row struct {
	Path       string       `json:"path"`
	Encoding   string       `json:"encoding"`
	BOM        bool         `json:"bom"`
	EOL        string       `json:"eol"`
	Decided    detect.Basis `json:"decided"`
	Candidates []string     `json:"candidates"`
	// Samples has a stretch of the text in each candidate, or in the encoding of a file that needs attention.
	Samples []records.Candidate `json:"samples,omitempty"`
	Damaged bool                `json:"damaged,omitempty"`
	Mixed   bool                `json:"mixed,omitempty"`
	// Second is the legacy encoding of some lines that are not in the file's. Such a file is Mixed too.
	Second string `json:"second,omitempty"`
	// Line is that of the first damaged byte, or the first line in another encoding.
	Line int `json:"line,omitempty"`
	// Unlike is the encoding on which the neighbours agree, if it is another.
	Unlike string `json:"unlike,omitempty"`
	// Document and Archive tell that --documents or --archives shows the file in another way too.
	Document bool `json:"document,omitempty"`
	Archive  bool `json:"archive,omitempty"`
	// Folder is the argument that Path starts from, when there are several.
	Folder string `json:"folder,omitempty"`

	file *workspace.File
}

const binary = "binary"

type folder struct {
	tree *workspace.Tree
	dir  string
}

type surveyor struct {
	mu    sync.Mutex
	usual map[folder]func() (*codec.Encoding, bool)
}

// Files returns the rows of the files that could be read, in order, and the errors of the others.
func Files(files []workspace.File) (rows []*Row, failures []error) {
	s := surveyor{usual: map[folder]func() (*codec.Encoding, bool){}}
	found, errs := make([]*Row, len(files)), make([]error, len(files))
	workspace.Parallel("scanning", len(files), func(i int) { found[i], errs[i] = s.examine(&files[i]) })
	for i, row := range found {
		if errs[i] != nil {
			failures = append(failures, ui.At(files[i].Shown(), errs[i]))
		} else {
			rows = append(rows, row)
		}
	}
	return rows, failures
}

// usualAround returns the encoding that is usual in a file's folder.
func (s *surveyor) usualAround(f *workspace.File) (*codec.Encoding, bool) {
	key := folder{f.Tree(), path.Dir(f.Path)}
	s.mu.Lock()
	get := s.usual[key]
	if get == nil {
		get = sync.OnceValues(func() (*codec.Encoding, bool) { return key.tree.UsualIn(key.dir) })
		s.usual[key] = get
	}
	s.mu.Unlock()
	return get()
}

func (s *surveyor) examine(f *workspace.File) (*Row, error) {
	r, err := f.Tree().Describe(f.Path)
	if err != nil {
		return nil, err
	}
	row := &Row{Path: f.Below, Encoding: binary, EOL: codec.LF.String(), Decided: detect.ByStatistics, Candidates: []string{}, file: f}
	if f.Named() {
		row.Path = f.View()
	}
	if r.Binary() {
		row.Document, row.Archive = source.HasDocumentName(f.Path), source.HasArchiveName(f.Path)
		return row, row.inspectBinary(r)
	}
	enc, evidence := r.Form.Encoding, r.Evidence()
	row.Encoding, row.Decided, row.Mixed = enc.Name(), r.Basis, r.Form.Mixed
	row.BOM, row.EOL = r.Form.BOM || evidence.Form(enc).BOM, evidence.Endings().EOL().String()
	if evidence.Endings() == (codec.Endings{}) && r.Form.EOL != codec.Keep {
		row.EOL = r.Form.EOL.String()
	}
	if evidence.ASCII() {
		return row, nil
	}
	var usual *codec.Encoding
	if r.Basis == detect.ByStatistics && !enc.IsUnicode() {
		if around, agreed := s.usualAround(f); agreed && around != enc && around != codec.UTF8 {
			usual = around
		}
	}
	if enc.IsUnicode() && !evidence.Damaged(enc) {
		return row, nil
	}
	head, err := f.Tree().Head(f.Path)
	if err != nil {
		return nil, err
	}
	row.inspect(r, head, usual)
	return row, nil
}

// inspectBinary notes what made a file binary, and how it would read if it is in doubt.
func (row *Row) inspectBinary(r *records.Record) error {
	row.Decided = cmp.Or(r.Basis, row.Decided)
	if r.Basis != detect.Doubtful {
		return nil
	}
	head, err := row.file.Tree().Head(row.file.Path)
	row.addCandidates(r, head)
	return err
}

func (row *Row) addCandidates(r *records.Record, head []byte) {
	row.Samples = r.Candidates(head)
	for _, c := range row.Samples {
		row.Candidates = append(row.Candidates, c.Encoding)
	}
}

// inspect finds the samples of a file that may need attention. usual is the
// other encoding of its neighbours, or nil.
func (row *Row) inspect(r *records.Record, head []byte, usual *codec.Encoding) {
	if r.Undecided() {
		row.addCandidates(r, head)
		if len(row.Candidates) > 0 {
			row.Encoding = row.Candidates[0]
		}
		return
	}
	enc := r.Form.Encoding
	if other, found := r.SecondEncoding(head); found {
		row.Mixed, row.Second, row.Line = true, other.Encoding.Name(), other.Line
		for _, e := range []*codec.Encoding{enc, other.Encoding} {
			row.Samples = append(row.Samples, records.Candidate{Encoding: e.Name(), Sample: detect.Sample(other.Text, e)})
		}
		row.Damaged = r.Evidence().Damaged(enc)
		return
	}
	if !row.Mixed && !r.Evidence().Damaged(enc) && usual == nil {
		return
	}
	view, sample := r.Form.Decode(head), detect.Sample(head, enc)
	// A relative, such as GB18030 among GBK files, is no stranger.
	if usual != nil && detect.Sample(head, usual) != sample {
		row.Unlike = usual.Name()
	}
	damage := workspace.FirstEscape(view)
	switch whole := int64(len(head)) == r.Version.Size; {
	case damage >= 0 && (whole || damage < len(view)-cutCharacter):
		row.Damaged = true
		row.Line, _ = codec.Position(view, damage)
		sample = around(view, damage)
	case row.Mixed:
		row.Line, sample = firstUTF8Line(head, enc)
	case !whole:
		row.Damaged = r.Evidence().Damaged(enc)
	}
	if row.Damaged || row.Mixed || row.Unlike != "" {
		row.Samples = []records.Candidate{{Encoding: enc.Name(), Sample: sample}}
	}
}

// cutCharacter is the most that the escapes of a character cut by the head's end take in the view.
const cutCharacter = 12

// around returns the part of a line on both sides of an offset.
func around(view []byte, offset int) string {
	const reach = 36
	before, after := view[max(0, offset-reach):offset], view[offset:min(len(view), offset+reach)]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	after, _, _ = bytes.Cut(after, []byte{'\n'})
	line := view[offset-len(before) : offset+len(after)]
	return ui.Printable(string(bytes.Join(bytes.Fields(bytes.ToValidUTF8(line, nil)), []byte{' '})))
}

func firstUTF8Line(head []byte, enc *codec.Encoding) (number int, sample string) {
	for line := range bytes.Lines(head) {
		if number++; enc.ReadsAsUTF8(line) {
			return number, detect.Sample(line, codec.UTF8)
		}
	}
	return 0, detect.Sample(head, enc)
}

// Locate records which argument the row's path starts from.
func (row *Row) Locate() {
	if row.Folder = records.Text(row.file.Target.Arg); row.file.Named() {
		row.Folder = records.Text(row.file.Target.Root)
	}
}
