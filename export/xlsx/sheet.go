package xlsx

import (
	"fmt"
	"math"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// A sheet's column widths come before its rows, so this much of their XML is held back to be measured.
const sampleBytes = 1 << 20

// A result is the rows of one query or table, which fill one sheet or several.
type result struct {
	header, sample block
	sheet          *sheet // the last of them; nil while the sample is being taken
}

type sheet struct {
	name        string
	rows, bytes int64  // with the header
	filter      string // the cells that it covers, or "" for none
}

func newResult(columns []column.Column, withHeader bool) (*result, error) {
	r := &result{sample: block{widths: make([]int, len(columns))}}
	if !withHeader || len(columns) == 0 {
		return r, nil
	}
	r.header.widths = r.sample.widths
	return r, r.header.addRow(func(i int) (int, error) {
		const filterButton = 2
		width, err := r.header.addText([]byte(columns[i].Name), headerStyle)
		return width + filterButton, err
	})
}

// add copies the rows of another block.
func (b *block) add(other *block) {
	for _, end := range other.ends {
		b.ends = append(b.ends, len(b.xml)+end)
	}
	b.xml = append(b.xml, other.xml...)
	for i := range min(len(b.widths), len(other.widths)) {
		b.widths[i] = max(b.widths[i], other.widths[i])
	}
}

func (b *workbook) writeSample() {
	sample := &b.result.sample
	b.startSheet()
	b.writeRows(sample)
	sample.xml, sample.ends = nil, nil
}

func (b *workbook) endResult() {
	if b.result == nil {
		return
	}
	if b.result.sheet == nil {
		b.writeSample()
	}
	b.endSheet()
}

// writeRows numbers rows, and starts another sheet before one that does not fit.
func (b *workbook) writeRows(rows *block) {
	start := 0
	for _, end := range rows.ends {
		size := int64(len(`<row r="1048576"`) + end - start)
		if s := b.result.sheet; s.rows > 0 && !b.format.sheetLimit.Allows(s.rows+1, s.bytes+size) {
			b.endSheet()
			b.startSheet()
		}
		s := b.result.sheet
		s.rows, s.bytes = s.rows+1, s.bytes+size
		_, _ = b.part.Write(append(textcodec.AppendInt(append(b.part.AvailableBuffer(), `<row r="`...), s.rows), '"'))
		_, _ = b.part.Write(rows.xml[start:end]) // part keeps its error for flush
		start = end
	}
}

// startSheet adds a sheet with the column widths and the header.
func (b *workbook) startSheet() {
	r := b.result
	r.sheet = &sheet{name: fmt.Sprint("Sheet", len(b.sheets)+1)}
	b.sheets = append(b.sheets, r.sheet)
	b.startPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(b.sheets)), `<worksheet xmlns="`+mainSchema+`">`)
	if r.header.Len() > 0 {
		b.printf(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	if len(r.sample.widths) > 0 {
		b.printf("<cols>")
		for i, characters := range r.sample.widths {
			b.printf(`<col min="%d" max="%[1]d" width="%g" customWidth="1"/>`, i+1, columnWidth(characters))
		}
		b.printf("</cols>")
	}
	b.printf("<sheetData>")
	b.writeRows(&r.header)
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
	if r := b.result; r.header.Len() > 0 {
		letters := ""
		for n := len(r.header.widths); n > 0; n = (n - 1) / 26 {
			letters = string(rune('A'+(n-1)%26)) + letters
		}
		r.sheet.filter = fmt.Sprintf("$A$1:$%s$%d", letters, r.sheet.rows)
		b.printf(`<autoFilter ref="%s"/>`, r.sheet.filter)
	}
	b.printf("</worksheet>")
}
