package psql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Params are the values of --param, shared among several pieces of SQL, each of which may use any of them.
type Params struct {
	Values []any
	used   []int
}

// Bind returns the values that sql uses, and sql with its parameters numbered to match: the server allows no gaps.
func (p *Params) Bind(sql string) (_ string, args []any, _ error) {
	var numbers []int
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Param {
			numbers = append(numbers, t.Number())
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	for _, n := range numbers {
		if n < 1 || n > len(p.Values) {
			return "", nil, fmt.Errorf("the SQL uses $%d, but --param gives %d values", n, len(p.Values))
		}
		args = append(args, p.Values[n-1])
		p.used = append(p.used, n)
	}
	var out strings.Builder
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Param {
			i, _ := slices.BinarySearch(numbers, t.Number())
			t.Text = fmt.Sprint("$", i+1)
		}
		out.WriteString(t.Text)
	}
	return out.String(), args, nil
}

// CheckUsed refuses a value that no SQL has taken, which is most likely a filter that is missing.
func (p *Params) CheckUsed() error {
	for i := range p.Values {
		if !slices.Contains(p.used, i+1) {
			return fmt.Errorf("--param gives a value for $%d, which no SQL uses", i+1)
		}
	}
	return nil
}
