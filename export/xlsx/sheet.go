package xlsx

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

type sheet struct {
	name        string
	rows, bytes int64  // with the header
	filter      string // the cells that it covers, or "" for none
}

// A result is the rows of one table or query. It has a sheet, or several if it is large.
type result struct {
	name string // "" if it has none
	// header has the columns' widths, and a row if the format has a header.
	header *block
	// zoned lists the timestamptz columns that get typed cells.
	zoned []int
	sheet *sheet // the last one; nil before the first rows
}

func (b *workbook) Begin(name string, columns []column.Column) error {
	b.endResult()
	b.result = result{name: name, header: newBlock(len(columns))}
	for i := range columns {
		if c := &columns[i]; c.Type == column.TimestampTZ && !c.AsText {
			b.format.zone.setName(c.ZoneName)
			b.zoned = append(b.zoned, i)
		}
	}
	if !b.format.header || len(columns) == 0 {
		return nil
	}
	return b.header.addRow(func(i int) (int, error) {
		const filterButton = 2
		width, err := b.header.addText([]byte(columns[i].Header()), headerStyle)
		return width + filterButton, err
	})
}

// Write lets a result's first block decide the column widths, which must come before the rows.
func (b *workbook) Write(next format.Block) error {
	rows, _ := next.(*block)
	if b.sheet == nil {
		for i := range min(len(rows.widths), len(b.header.widths)) {
			b.header.widths[i] = max(b.header.widths[i], rows.widths[i])
		}
		b.startSheet()
	}
	b.writeRows(rows)
	rows.xml = rows.xml[:0]
	rows.ends = rows.ends[:0]
	return b.flush()
}

// endResult gives a result without rows its sheet too.
func (b *workbook) endResult() {
	if b.header != nil && b.sheet == nil {
		b.startSheet()
	}
	if b.sheet != nil {
		b.endSheet()
	}
}

// writeRows numbers rows, and starts another sheet before one that does not fit.
func (b *workbook) writeRows(rows *block) {
	start := 0
	for _, end := range rows.ends {
		b.writeRow(rows.xml[start:end])
		start = end
	}
}

func (b *workbook) writeRow(row []byte) {
	s := b.sheet
	b.numbered = appendNumbered(b.numbered[:0], row, s.rows+1)
	size := int64(len(b.numbered))
	if s.rows > int64(b.header.Len()) && !b.format.sheetLimit.Allows(s.rows+1, s.bytes+size) {
		b.endSheet()
		b.startSheet()
		b.writeRow(row)
		return
	}
	s.rows++
	s.bytes += size
	_, _ = b.part.Write(b.numbered) // part keeps its error for flush
}

// startSheet adds a sheet with the column widths and the header.
func (b *workbook) startSheet() {
	b.sheet = &sheet{name: b.nextName()}
	b.sheets = append(b.sheets, b.sheet)
	b.startPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(b.sheets)), `<worksheet xmlns="`+mainSchema+`">`)
	if b.header.Len() > 0 {
		b.printf(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	if len(b.header.widths) > 0 {
		b.printf("<cols>")
		for i, characters := range b.header.widths {
			b.printf(`<col min="%d" max="%[1]d" width="%g" customWidth="1"/>`, i+1, columnWidth(characters))
		}
		b.printf("</cols>")
	}
	b.printf("<sheetData>")
	b.writeRows(b.header)
}

// columnWidth returns a width in digits of the default font.
func columnWidth(characters int) float64 {
	const (
		letter, margin = 1.15, 2 // a letter allows for capitals and bold type
		least, most    = 12, 100 // a number that outgrows its column is shown as ####, so there is room for later rows
	)
	return min(max(math.Ceil(float64(characters)*letter)+margin, least), most)
}

// endSheet puts the filter over the sheet's rows. It is a plain filter, since Excel repairs a table whose names repeat.
func (b *workbook) endSheet() {
	b.printf("</sheetData>")
	if b.header.Len() > 0 {
		last := columnLetters(len(b.header.widths) - 1)
		b.sheet.filter = fmt.Sprintf("$A$1:$%s$%d", last, b.sheet.rows)
		b.printf(`<autoFilter ref="A1:%s%d"/>`, last, b.sheet.rows)
	}
	b.writeZoneHint()
	b.printf("</worksheet>")
}

// writeZoneHint has a spreadsheet show the zone when the first cell of a timestamptz column is selected.
func (b *workbook) writeZoneHint() {
	hint := b.format.zone.describe()
	if len(b.zoned) == 0 || hint == "" {
		return
	}
	var cells []string
	for _, i := range b.zoned {
		cells = append(cells, columnLetters(i)+"1")
	}
	b.printf(`<dataValidations count="1"><dataValidation allowBlank="1" showInputMessage="1" prompt="%s" sqref="%s"/></dataValidations>`,
		html.EscapeString(hint), strings.Join(cells, " "))
}
