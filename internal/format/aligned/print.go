package aligned

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/pgtext/pgtext/internal/format"
)

// A printer writes a table as psql's print_aligned_text does with border 1 and the ASCII line style.
type printer struct {
	*table
	w     *bufio.Writer // keeps its first error, which the end of each line and Flush report
	cells []remainder
}

// A remainder is the lines of a cell that have not been printed.
type remainder struct {
	text []byte
	done bool
}

// next takes one line.
func (r *remainder) next() []byte {
	line, rest, more := bytes.Cut(r.text, newline)
	r.text = rest
	r.done = !more
	return line
}

// print writes all that psql prints for a statement.
func (t *table) print(w io.Writer, end format.End) error {
	p := &printer{table: t, w: bufio.NewWriterSize(w, 64<<10), cells: make([]remainder, len(t.columns))}
	if !end.NoResult {
		if err := p.printTable(); err != nil {
			return err
		}
	}
	// After a table, psql prints the tag only for RETURNING.
	command, _, _ := strings.Cut(end.Tag, " ")
	changesRows := command == "INSERT" || command == "UPDATE" || command == "DELETE" || command == "MERGE"
	if changesRows || end.NoResult && end.Tag != "" {
		p.put(end.Tag + "\n")
	}
	return p.w.Flush()
}

func (p *printer) printTable() error {
	for i := range p.columns {
		p.cells[i] = remainder{text: p.columns[i].name}
	}
	if err := p.printLines(p.printName); err != nil {
		return err
	}
	p.printRule()

	for _, rows := range p.held {
		for len(rows) > 0 {
			for i := range p.cells {
				p.cells[i].done = false
				p.cells[i].text, rows = rows.Cut()
			}
			if err := p.printLines(p.printValue); err != nil {
				return err
			}
		}
	}
	if p.rows == 1 {
		p.put("(1 row)\n\n")
	} else {
		p.put(fmt.Sprintf("(%d rows)\n\n", p.rows))
	}
	return nil
}

// printLines prints p.cells side by side, on as many lines as the tallest has. Without columns there is no line.
func (p *printer) printLines(printCell func(i int)) error {
	for more := len(p.cells) > 0; more; {
		more = false
		for i := range p.cells {
			if i > 0 {
				p.put("|")
			}
			p.put(" ")
			printCell(i)
			more = more || !p.cells[i].done
		}
		if err := p.w.WriteByte('\n'); err != nil {
			return err
		}
	}
	return nil
}

// printName prints the next line of a column's name.
func (p *printer) printName(i int) {
	line := p.cells[i].next()
	padding := p.columns[i].width - showLine(nil, line)
	p.repeat(spaces, padding/2)
	showLine(p.w, line)
	p.repeat(spaces, padding-padding/2)
	p.printMark(i)
}

// printValue prints the next line of a value. In the last column, nothing follows the last line.
func (p *printer) printValue(i int) {
	c := &p.columns[i]
	cell := &p.cells[i]
	last := i == len(p.columns)-1
	if last && cell.done {
		return
	}
	line := cell.next()
	padding := c.width - showLine(nil, line)
	if c.alignsRight() {
		p.repeat(spaces, padding)
		padding = 0
	}
	showLine(p.w, line)
	if !last || !cell.done {
		p.repeat(spaces, padding)
		p.printMark(i)
	}
}

// printMark says whether the cell goes on in the next line.
func (p *printer) printMark(i int) {
	if p.cells[i].done {
		p.put(" ")
	} else {
		p.put("+")
	}
}

func (p *printer) printRule() {
	p.put("-")
	for i := range p.columns {
		if i > 0 {
			p.put("-+-")
		}
		p.repeat(dashes, p.columns[i].width)
	}
	p.put("-\n")
}

// repeat writes n bytes of run, which is one character many times over.
func (p *printer) repeat(run string, n int) {
	for ; n > 0; n -= len(run) {
		p.put(run[:min(n, len(run))])
	}
}

func (p *printer) put(s string) { _, _ = p.w.WriteString(s) }
