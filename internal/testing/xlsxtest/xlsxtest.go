// Package xlsxtest reads workbooks for tests. It uses the standard library, and so shows each cell's type and style as
// the file has them.
package xlsxtest

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Dimension *struct{} `xml:"dimension"`
	Pane      struct {
		State  string `xml:"state,attr"`
		YSplit int    `xml:"ySplit,attr"`
	} `xml:"sheetViews>sheetView>pane"`
	Columns []struct {
		Min   int     `xml:"min,attr"`
		Width float64 `xml:"width,attr"`
	} `xml:"cols>col"`
	Rows []struct {
		Number int     `xml:"r,attr"`
		Height float64 `xml:"ht,attr"`
		Cells  []Cell  `xml:"c"`
	} `xml:"sheetData>row"`
	Filter struct {
		Ref string `xml:"ref,attr"`
	} `xml:"autoFilter"`
	Hint struct {
		Text  string `xml:"prompt,attr"`
		Cells string `xml:"sqref,attr"`
	} `xml:"dataValidations>dataValidation"`

	Name        string `xml:"-"`
	Description string `xml:"-"` // of the workbook
	Size        int    `xml:"-"` // of its XML
}

// A Cell is one cell of a row. That of a NULL is the zero value.
type Cell struct {
	Address string  `xml:"r,attr"`
	Type    string  `xml:"t,attr"`
	Style   int     `xml:"s,attr"`
	Formula *string `xml:"f"`
	Value   float64 `xml:"v"`
	Text    struct {
		Space   string `xml:"space,attr"`
		Escaped string `xml:",chardata"`
	} `xml:"is>t"`

	numberFormat string
	Bold         bool `xml:"-"`
}

type styles struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Fonts []struct {
		Bold *struct{} `xml:"b"`
	} `xml:"fonts>font"`
	Cells []struct {
		Format int `xml:"numFmtId,attr"`
		Font   int `xml:"fontId,attr"`
	} `xml:"cellXfs>xf"`
}

// Read returns the sheets of a workbook.
func Read(t *testing.T, file []byte) []Sheet {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	pgtest.Check(t, err)
	read := func(name string, into any) int {
		content, err := fs.ReadFile(archive, name)
		pgtest.Check(t, err)
		pgtest.Check(t, xml.Unmarshal(content, into))
		return len(content)
	}
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
		} `xml:"sheets>sheet"`
	}
	var properties struct {
		Description string `xml:"description"`
	}
	var styles styles
	read("docProps/core.xml", &properties)
	read("xl/workbook.xml", &book)
	read("xl/styles.xml", &styles)
	formats := map[int]string{}
	for _, f := range styles.Formats {
		formats[f.ID] = f.Code
	}
	sheets := make([]Sheet, len(book.Sheets))
	for i := range sheets {
		sheets[i].Name = book.Sheets[i].Name
		sheets[i].Size = read(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1), &sheets[i])
		sheets[i].Description = properties.Description
		for n := range sheets[i].Rows {
			row := &sheets[i].Rows[n]
			pgtest.Equal(t, "a row's number", row.Number, n+1)
			row.Cells = placed(t, row.Cells, row.Number, len(sheets[i].Columns))
			for j := range row.Cells {
				c, style := &row.Cells[j], styles.Cells[row.Cells[j].Style]
				c.numberFormat, c.Bold = formats[style.Format], styles.Fonts[style.Font].Bold != nil
			}
		}
	}
	return sheets
}

// placed puts each of a row's cells where its address says, with empty cells between them.
func placed(t *testing.T, cells []Cell, row, columns int) []Cell {
	t.Helper()
	all := make([]Cell, columns)
	for _, c := range cells {
		letters := strings.TrimRight(c.Address, "0123456789")
		pgtest.Equal(t, "a cell's address", c.Address, letters+strconv.Itoa(row))
		column := 0
		for _, letter := range letters {
			column = 26*column + int(letter-'A') + 1
		}
		all[column-1] = c
	}
	return all
}

// escape matches the standard's escapes, and the shorter ones that LibreOffice also decodes.
var escape = regexp.MustCompile(`_x([[:xdigit:]]{4}|0?([01]?[[:xdigit:]]|5[fF]))_`)

// String returns the cell's type, and what a spreadsheet shows for it.
func (c Cell) String() string {
	switch {
	case c.Style == 0:
		return "empty"
	case c.Formula != nil:
		return "formula " + *c.Formula
	case c.Type == "inlineStr":
		text := c.Text.Escaped
		if c.Text.Space != "preserve" {
			text = strings.Trim(text, " \t\r\n")
		}
		return "text " + escape.ReplaceAllStringFunc(text, func(e string) string {
			r, _ := strconv.ParseUint(e[2:len(e)-1], 16, 16)
			return string(rune(r))
		})
	case c.Type == "b":
		return fmt.Sprint("bool ", c.Value == 1)
	case strings.HasPrefix(c.numberFormat, "0"):
		mantissa, scientific := strings.CutSuffix(c.numberFormat, "E+00")
		_, decimals, _ := strings.Cut(mantissa, ".")
		if scientific {
			return "number " + strconv.FormatFloat(c.Value, 'e', len(decimals), 64)
		}
		// A spreadsheet shows zeros after the 15th digit.
		shown, _ := strconv.ParseFloat(strconv.FormatFloat(c.Value, 'e', 14, 64), 64)
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(shown, 'f', -1, 64), ".")
		return "number " + strings.TrimSuffix(whole+"."+(fraction + decimals)[:max(len(decimals), len(fraction))], ".")
	}
	layout := strings.NewReplacer("yyyy-mm-dd", time.DateOnly, "hh:mm:ss", time.TimeOnly).Replace(c.numberFormat)
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).UnixMilli()
	return "time " + time.UnixMilli(epoch+int64(math.Round(c.Value*86400e3))).UTC().Format(layout)
}

// Lines returns a line for each row.
func (s Sheet) Lines() []string {
	lines := make([]string, len(s.Rows))
	for i, row := range s.Rows {
		lines[i] = fmt.Sprint(row.Cells)
	}
	return lines
}
