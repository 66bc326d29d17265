package xlsx

import (
	"fmt"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/pgtext/pgtext/internal/outfile"
)

// A workbook spreads rows over sheets, through excelize's stream writer.
type workbook struct {
	format workbookFormat
	header []value // empty for none
	widths []float64

	file     *excelize.File
	styleIDs map[style]int
	cells    []any // the argument of SetRow

	sheets int
	sheet  *excelize.StreamWriter // the last one
	rows   int                    // in it, with the header
	size   int64                  // the most that they take as XML

	removeTempDir func() // nil for a workbook that stays in memory
}

// newWorkbook returns a workbook with no sheet yet. excelize moves the sheets of a large one to temporary files.
// A small one needs no folder for them, so it works on a read-only system.
func newWorkbook(f workbookFormat, header []value, widths []float64, large bool) (_ *workbook, err error) {
	b := &workbook{format: f, header: header, widths: widths, styleIDs: map[style]int{}, cells: make([]any, len(widths))}
	var options excelize.Options
	if large {
		if options.TmpDir, b.removeTempDir, err = outfile.TempDir(); err != nil {
			return nil, fmt.Errorf("a large workbook needs a temporary folder: %w", err)
		}
	}
	b.file = excelize.NewFile(options)
	return b, nil
}

// addRow adds a row to the last sheet, or to a new one if that is full.
func (b *workbook) addRow(row []value) error {
	if b.rows == b.format.sheetRows || b.size+xmlSize(row) > b.format.sheetBytes {
		if err := b.endSheet(); err != nil {
			return err
		}
		if err := b.startSheet(); err != nil {
			return err
		}
	}
	return b.setRow(row)
}

func (b *workbook) setRow(row []value) error {
	b.rows, b.size = b.rows+1, b.size+xmlSize(row)
	for i, v := range row {
		b.cells[i] = nil
		if v.content != nil {
			id, err := b.styleID(v.style)
			if err != nil {
				return err
			}
			b.cells[i] = excelize.Cell{StyleID: id, Value: v.content}
		}
	}
	return b.sheet.SetRow("A"+strconv.Itoa(b.rows), b.cells, excelize.RowOpts{Height: rowHeight(row)})
}

func (b *workbook) styleID(s style) (id int, err error) {
	if id, ok := b.styleIDs[s]; ok {
		return id, nil
	}
	// With every cell at the top, a row reads across even if one of its cells has several lines.
	definition := excelize.Style{CustomNumFmt: &s.numberFormat, Alignment: &excelize.Alignment{Vertical: "top", WrapText: s.wrap}}
	if s.bold {
		definition.Font = &excelize.Font{Bold: true, Family: "Calibri", Size: 11, ColorTheme: new(1)} // the default font, in bold
	}
	if id, err = b.file.NewStyle(&definition); err == nil {
		b.styleIDs[s] = id
	}
	return id, err
}

// startSheet adds a sheet with the column widths and the header.
func (b *workbook) startSheet() (err error) {
	b.sheets, b.rows, b.size = b.sheets+1, 0, 0
	name := "Sheet" + strconv.Itoa(b.sheets)
	if _, err := b.file.NewSheet(name); err != nil {
		return err
	}
	// The sheet would claim to end at A1, and readers that stream it would believe that.
	if err := b.file.SetSheetDimension(name, ""); err != nil {
		return err
	}
	if b.sheet, err = b.file.NewStreamWriter(name); err != nil {
		return err
	}
	if err := b.setWidths(); err != nil || len(b.header) == 0 {
		return err
	}
	if err := b.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	return b.setRow(b.header)
}

// endSheet puts the filter over the sheet's rows. It is a plain filter, since Excel repairs a table whose names repeat.
func (b *workbook) endSheet() error {
	if len(b.header) > 0 {
		lastCell, err := excelize.CoordinatesToCellName(len(b.header), b.rows)
		if err != nil {
			return err
		}
		if err := b.file.AutoFilter(b.sheet.Sheet, "A1:"+lastCell, nil); err != nil {
			return err
		}
	}
	return b.sheet.Flush()
}

func (b *workbook) close() {
	_ = b.file.Close() // it can only fail to remove a file, and the whole folder goes next
	if b.removeTempDir != nil {
		b.removeTempDir()
	}
}
