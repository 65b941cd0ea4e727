package docx

import (
	"time"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// New returns a new document that shows text, with the styles that it needs. An
// empty text gives an empty document. Nothing in it is a tracked change.
func New(text []byte, o Options) (result Result, err error) {
	defer refuseOnPanic(Unfaithful, &err)
	o = o.withDefaults()
	if err := checkOptions(o); err != nil {
		return Result{}, err
	}
	o.Tracking = TrackOff
	pkg := opc.New(o.MaxBytes, emptyDocument(o)...)
	stored, err := pkg.Pack()
	if err != nil {
		return Result{}, err
	}
	empty, err := Open(stored, o)
	if err != nil {
		return Result{}, err
	}
	result, err = empty.Apply(text)
	result.Changed = err == nil
	return result, err
}

func emptyDocument(o Options) []opc.File {
	const (
		schemas      = "http://schemas.openxmlformats.org/"
		relationship = schemas + "officeDocument/2006/relationships"
		namespace    = ` xmlns:w="` + schemas + `wordprocessingml/2006/main"`
		mediaType    = "application/vnd.openxmlformats-"
		wordType     = mediaType + "officedocument.wordprocessingml."
		list         = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	)
	date := `xsi:type="dcterms:W3CDTF">` + o.date().Format(time.RFC3339)
	files := []opc.File{
		{Name: "[Content_Types].xml", Content: `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="` + mediaType + `package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="` + wordType + `document.main+xml"/>` +
			`<Override PartName="/word/styles.xml" ContentType="` + wordType + `styles+xml"/>` +
			`<Override PartName="/word/settings.xml" ContentType="` + wordType + `settings+xml"/>` +
			`<Override PartName="/docProps/core.xml" ContentType="` + mediaType + `package.core-properties+xml"/></Types>`},
		{Name: "_rels/.rels", Content: list +
			`<Relationship Id="rId1" Type="` + relationship + `/officeDocument" Target="word/document.xml"/>` +
			`<Relationship Id="rId2" Type="` + schemas + `package/2006/relationships/metadata/core-properties" Target="docProps/core.xml"/></Relationships>`},
		{Name: "word/document.xml", Content: `<w:document` + namespace + ` xmlns:r="` + relationship + `"><w:body><w:p/>` +
			`<w:sectPr><w:pgSz w:w="11906" w:h="16838"/>` +
			`<w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr></w:body></w:document>`},
		{Name: "word/_rels/document.xml.rels", Content: list +
			`<Relationship Id="rId1" Type="` + relationship + `/styles" Target="styles.xml"/>` +
			`<Relationship Id="rId2" Type="` + relationship + `/settings" Target="settings.xml"/></Relationships>`},
		{Name: "word/styles.xml", Content: `<w:styles` + namespace + `><w:docDefaults>` +
			`<w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:rPrDefault>` +
			`<w:pPrDefault><w:pPr><w:spacing w:after="160" w:line="259" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>` +
			`<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style></w:styles>`},
		// Without this setting Word opens the document in its compatibility mode.
		{Name: "word/settings.xml", Content: `<w:settings` + namespace + `><w:compat>` +
			`<w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>`},
		{Name: "docProps/core.xml", Content: `<cp:coreProperties xmlns:cp="` + schemas + `package/2006/metadata/core-properties"` +
			` xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">` +
			`<dc:title>` + string(xmltree.Escape(o.Title)) + `</dc:title><dc:creator>` + string(xmltree.Escape(o.Author)) + `</dc:creator>` +
			`<dcterms:created ` + date + `</dcterms:created><dcterms:modified ` + date + `</dcterms:modified></cp:coreProperties>`},
	}
	for i := range files {
		files[i].Content = opc.Declaration + files[i].Content
	}
	return files
}
