package xlsx

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/pgtext/pgtext/internal/format"
)

const (
	mainSchema      = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationsSchema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	packageSchema   = "http://schemas.openxmlformats.org/package/2006/"
	typePrefix      = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// contentTypes comes first, where programs look that tell a file's type. So it cannot list the sheets, and makes
	// their type the default.
	contentTypes = `<Types xmlns="` + packageSchema + `content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="` + typePrefix + `worksheet+xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + typePrefix + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + typePrefix + `styles+xml"/>` +
		`<Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/></Types>`
	relations = `<Relationships xmlns="` + packageSchema + `relationships">%s</Relationships>`
	relation  = `<Relationship Id="rId%d" Type="` + relationsSchema + `/%s" Target="%s"/>`

	packageRelations = `<Relationship Id="rId1" Type="` + relationsSchema + `/officeDocument" Target="xl/workbook.xml"/>` +
		`<Relationship Id="rId2" Type="` + packageSchema + `relationships/metadata/core-properties" Target="docProps/core.xml"/>`
	properties = `<cp:coreProperties xmlns:cp="` + packageSchema + `metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/">` +
		`<dc:description>%s</dc:description></cp:coreProperties>`
)

// A workbook is the format.File: a zip archive of XML parts. The sheets go into it as their rows come, and the parts
// that list them follow. Only Close writes the archive's directory, without which it does not open.
type workbook struct {
	format  *workbookFormat
	w       *bufio.Writer
	archive *zip.Writer
	part    *bufio.Writer // to the archive's last part
	err     error         // the first from starting a part; part keeps that of a write

	sheets   []*sheet
	names    map[string]bool // of the sheets, in one case
	result                   // the current one
	numbered []byte          // the row that is being written
}

// NewFile implements format.Format.
func (f *workbookFormat) NewFile(w io.Writer, _ format.Limit) format.File {
	b := &workbook{format: f, w: bufio.NewWriterSize(w, format.BlockSize), part: bufio.NewWriterSize(nil, format.BlockSize)}
	b.names = map[string]bool{"HISTORY": true} // which Excel keeps for itself
	b.archive = zip.NewWriter(b.w)
	b.archive.RegisterCompressor(zip.Deflate, newDeflater().startPart)
	b.startPart("[Content_Types].xml", contentTypes)
	b.startPart("_rels/.rels", fmt.Sprintf(relations, packageRelations))
	return b
}

// startPart ends the last part, and starts another with some XML.
func (b *workbook) startPart(name, start string) {
	if b.flush() != nil {
		return
	}
	w, err := b.archive.Create(name)
	if err != nil {
		b.err = err
		return
	}
	b.part.Reset(w)
	b.printf("%s%s", xml.Header, start)
}

func (b *workbook) printf(layout string, args ...any) { _, _ = fmt.Fprintf(b.part, layout, args...) }

// flush returns the first error of any write to a part.
func (b *workbook) flush() error {
	if b.err == nil {
		b.err = b.part.Flush()
	}
	return b.err
}

func (b *workbook) Close(format.End) error {
	b.endResult()
	var sheets, filters, targets strings.Builder
	for i, s := range b.sheets {
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, html.EscapeString(s.name), i+1)
		fmt.Fprintf(&targets, relation, i+1, "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", i+1))
		if s.filter != "" { // Excel needs this name for a filter that sorts
			fmt.Fprintf(&filters, `<definedName name="_xlnm._FilterDatabase" localSheetId="%d" hidden="1">'%s'!%s</definedName>`,
				i, html.EscapeString(strings.ReplaceAll(s.name, "'", "''")), s.filter)
		}
	}
	fmt.Fprintf(&targets, relation, len(b.sheets)+1, "styles", "styles.xml")
	b.startPart("xl/styles.xml", styleSheet())
	b.startPart("docProps/core.xml", fmt.Sprintf(properties, html.EscapeString(b.format.zone.describe())))
	b.startPart("xl/_rels/workbook.xml.rels", fmt.Sprintf(relations, &targets))
	b.startPart("xl/workbook.xml", `<workbook xmlns="`+mainSchema+`" xmlns:r="`+relationsSchema+`"><bookViews><workbookView/></bookViews>`)
	b.printf("<sheets>%s</sheets>", &sheets)
	if filters.Len() > 0 {
		b.printf("<definedNames>%s</definedNames>", &filters)
	}
	b.printf("</workbook>")
	if err := b.flush(); err != nil {
		return err
	}
	if err := b.archive.Close(); err != nil {
		return err
	}
	return b.w.Flush()
}
