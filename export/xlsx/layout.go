package xlsx

import (
	"math"
	"slices"

	"github.com/xuri/excelize/v2"
)

// Widths are in digits of the default font.
const (
	minWidth     = 12 // a number that outgrows its column is shown as ####, so this leaves room for later rows
	maxWidth     = 100
	margin       = 2
	filterButton = 2
	// letterWidth allows for capitals and bold type.
	letterWidth = 1.15
)

// columnWidths returns the widths that show the header and the rows whole.
func columnWidths(columns int, header []value, rows [][]value) []float64 {
	widths := make([]float64, columns)
	for i := range widths {
		characters := 0
		if header != nil {
			characters = header[i].width + filterButton
		}
		for _, row := range rows {
			characters = max(characters, row[i].width)
		}
		widths[i] = min(max(math.Ceil(float64(characters)*letterWidth)+margin, minWidth), maxWidth)
	}
	return widths
}

// rowHeight returns the height in points of a row that has several lines, which LibreOffice would print on top of the
// next row. For other rows it returns 0, the default.
func rowHeight(row []value) float64 {
	const lineHeight = 15
	breaks := 0
	for i := range row {
		breaks = max(breaks, row[i].breaks)
	}
	if breaks == 0 {
		return 0
	}
	return float64(min((breaks+1)*lineHeight, excelize.MaxRowHeight))
}

// ownWidths is how many columns get a width each, since excelize takes time for them that grows with their cube.
const ownWidths = 256

// setWidths gives the first columns their widths, and the rest the widest of theirs.
func (b *workbook) setWidths() error {
	if len(b.widths) > ownWidths {
		props := excelize.SheetPropsOptions{DefaultColWidth: new(slices.Max(b.widths[ownWidths:]))}
		if err := b.file.SetSheetProps(b.sheet.Sheet, &props); err != nil {
			return err
		}
	}
	// excelize puts each column before those that it has, and the file must list them in order.
	for i, width := range slices.Backward(b.widths[:min(len(b.widths), ownWidths)]) {
		if err := b.sheet.SetColWidth(i+1, i+1, width); err != nil {
			return err
		}
	}
	return nil
}
