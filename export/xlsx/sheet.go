package xlsx

import (
	"fmt"
	"math"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/textcodec"
)

type sheet struct {
	name        string
	rows, bytes int64  // with the header
	filter      string // the cells that it covers, or "" for none
}

func (b *workbook) Begin(name string, columns []column.Column) error {
	b.endResult()
	b.name, b.header, b.sheet = name, &block{widths: make([]int, len(columns))}, nil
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
	rows.xml, rows.ends = rows.xml[:0], rows.ends[:0]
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
		size := int64(len(`<row r="1048576"`) + end - start)
		if s := b.sheet; s.rows > 0 && !b.format.sheetLimit.Allows(s.rows+1, s.bytes+size) {
			b.endSheet()
			b.startSheet()
		}
		s := b.sheet
		s.rows, s.bytes = s.rows+1, s.bytes+size
		_, _ = b.part.Write(append(textcodec.AppendInt(append(b.part.AvailableBuffer(), `<row r="`...), s.rows), '"'))
		_, _ = b.part.Write(rows.xml[start:end]) // part keeps its error for flush
		start = end
	}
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
		letters := ""
		for n := len(b.header.widths); n > 0; n = (n - 1) / 26 {
			letters = string(rune('A'+(n-1)%26)) + letters
		}
		b.sheet.filter = fmt.Sprintf("$A$1:$%s$%d", letters, b.sheet.rows)
		b.printf(`<autoFilter ref="%s"/>`, b.sheet.filter)
	}
	b.printf("</worksheet>")
}
