package docxtest

import (
	"fmt"
	"html"
	"strings"
)

// P returns a paragraph. Its content may start with [Props].
func P(content ...string) string { return "<w:p>" + strings.Join(content, "") + "</w:p>" }

// Props returns a paragraph's properties.
func Props(properties ...string) string { return "<w:pPr>" + strings.Join(properties, "") + "</w:pPr>" }

// Val returns a property that has a value, such as Val("pStyle", "Quote").
func Val(name string, value any) string { return fmt.Sprintf(`<w:%s w:val="%v"/>`, name, value) }

// InList returns the property that makes a paragraph an item.
func InList(list, level int) string {
	return "<w:numPr>" + Val("ilvl", level) + Val("numId", list) + "</w:numPr>"
}

// R returns a run of text, with properties such as "<w:b/>".
func R(text string, properties ...string) string {
	return Run(`<w:t xml:space="preserve">`+html.EscapeString(text)+"</w:t>", properties...)
}

// Run returns a run of any content.
func Run(content string, properties ...string) string {
	if list := strings.Join(properties, ""); list != "" {
		content = "<w:rPr>" + list + "</w:rPr>" + content
	}
	return "<w:r>" + content + "</w:r>"
}

// Table returns a table with some columns, of rows that [Row] has made.
func Table(columns int, rows ...string) string {
	return `<w:tbl><w:tblPr><w:tblW w:w="0" w:type="auto"/></w:tblPr><w:tblGrid>` + strings.Repeat(`<w:gridCol w:w="2000"/>`, columns) +
		"</w:tblGrid>" + strings.Join(rows, "") + "</w:tbl>"
}

// Row returns a row, given the content of each cell.
func Row(cells ...string) string {
	return "<w:tr><w:tc>" + strings.Join(cells, "</w:tc><w:tc>") + "</w:tc></w:tr>"
}

// Field returns the runs of a field with an instruction, around those of its result.
func Field(instruction, result string) string {
	mark := func(kind string) string { return Run(`<w:fldChar w:fldCharType="` + kind + `"/>`) }
	return mark("begin") + Run(`<w:instrText xml:space="preserve">`+html.EscapeString(instruction)+"</w:instrText>") + mark("separate") + result + mark("end")
}

// Control returns a content control around runs, blocks or rows.
func Control(properties, content string) string {
	return "<w:sdt><w:sdtPr>" + properties + "</w:sdtPr><w:sdtContent>" + content + "</w:sdtContent></w:sdt>"
}

// Picture returns a run with a picture. Its id must be the only one of its value.
func Picture(id int, alt string) string {
	return Run(fmt.Sprintf(`<w:drawing><wp:inline><wp:extent cx="9525" cy="9525"/><wp:docPr id="%d" name="dot" descr="%s"/>`+
		`<a:graphic><a:graphicData uri="`+schemas+`drawingml/2006/picture"><pic:pic><pic:blipFill><a:blip r:embed="dot"/></pic:blipFill></pic:pic>`+
		`</a:graphicData></a:graphic></wp:inline></w:drawing>`, id, html.EscapeString(alt)))
}

// Box returns a run with a text box, which is stored twice as Word does it.
func Box(id int, blocks string) string {
	return Run(fmt.Sprintf(`<mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:inline><wp:extent cx="952500" cy="952500"/>`+
		`<wp:docPr id="%d" name="box"/><a:graphic><a:graphicData uri="http://schemas.microsoft.com/office/word/2010/wordprocessingShape">`+
		`<wps:wsp><wps:txbx><w:txbxContent>%s</w:txbxContent></wps:txbx><wps:bodyPr/></wps:wsp></a:graphicData></a:graphic></wp:inline></w:drawing></mc:Choice>`+
		`<mc:Fallback><w:pict><v:shape><v:textbox><w:txbxContent>%[2]s</w:txbxContent></v:textbox></v:shape></w:pict></mc:Fallback></mc:AlternateContent>`, id, blocks))
}

// Style returns a style of a type such as "paragraph". content follows its name.
func Style(styleType, id, name string, content ...string) string {
	return `<w:style w:type="` + styleType + `" w:styleId="` + id + `">` + Val("name", name) + strings.Join(content, "") + "</w:style>"
}

// Lists returns the content of a numbering part. Each list, counted from 1, is given as
// the format and the text of all its levels. In the text, "%" stands for the level's number.
func Lists(lists ...[2]string) string {
	var definitions, nums string
	for i, list := range lists {
		definitions += fmt.Sprintf(`<w:abstractNum w:abstractNumId="%d">`, i)
		for level := range 9 {
			text := strings.ReplaceAll(list[1], "%", fmt.Sprint("%", level+1))
			definitions += fmt.Sprintf(`<w:lvl w:ilvl="%d">%s</w:lvl>`, level, Val("start", 1)+Val("numFmt", list[0])+Val("lvlText", text))
		}
		definitions += "</w:abstractNum>"
		nums += fmt.Sprintf(`<w:num w:numId="%d">%s</w:num>`, i+1, Val("abstractNumId", i))
	}
	return definitions + nums
}
