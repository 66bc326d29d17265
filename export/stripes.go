package export

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqlscan"
)

const (
	// shardStripe is the pages in a shard's stripe. Shards measure the table at different times, so only a constant
	// lets them agree on who has which page. Changing it breaks an export that is spread over two releases.
	shardStripe = 128
	// stripePages is what one query reads, over all partitions, when there are no shards to agree with.
	stripePages = 512
)

// A tablePlan turns a table into queries. A stripe is one range of pages in the table and in each of its partitions.
// They are read through the table itself, so its privileges, row security and column order hold.
type tablePlan struct {
	from  string // SELECT … FROM … WHERE …
	args  []any
	first int64 // this shard has the stripes first, first+step and so on
	step  int64
	total int64 // stripes in the table; 1 if it is not striped

	striped bool
	pages   int64 // in a stripe
}

// stripes counts this shard's stripes.
func (p *tablePlan) stripes() int64 { return ceilDiv(max(0, p.total-p.first), p.step) }

func ceilDiv(a, b int64) int64 { return a/b + min(1, a%b) }

// query returns the query for this shard's stripe i. Past the last stripe it has no rows, but still has columns.
func (p *tablePlan) query(i int64) (query string, args []any) {
	switch {
	case i >= p.stripes():
		return p.from + " LIMIT 0", p.args
	case !p.striped:
		return p.from, p.args
	}
	bound := func(stripe int64) string { return fmt.Sprintf("(%d,0)", min(stripe*p.pages, math.MaxUint32)) }
	stripe, n := p.first+i*p.step, len(p.args)
	return fmt.Sprintf("%s AND ctid >= $%d::pg_catalog.tid AND ctid < $%d::pg_catalog.tid", p.from, n+1, n+2),
		append(slices.Clip(p.args), bound(stripe), bound(stripe+1))
}

// plan measures the table after the snapshot was taken, so every row of that instant lies in the pages it counts.
func (e *tableExport) plan(ctx context.Context, tx *sql.Tx, table relation, jobs int) (*tablePlan, error) {
	size, err := measure(ctx, tx, table)
	if err != nil {
		return nil, err
	}
	spec := e.spec
	p := &tablePlan{
		from: selectFrom(table, spec), args: spec.Args,
		first: int64(max(1, spec.Shard) - 1), step: int64(max(1, spec.Shards)), total: 1,
	}
	if size.rewritten && spec.Snapshot != "" {
		return nil, fmt.Errorf("export: %s has been truncated or rewritten since the snapshot, whose holder did not lock it", table.name)
	}
	if size.members != "" && table.readable {
		// The lock does not keep out a new partition, whose rows were not in the table at the snapshot's instant.
		p.from += " AND tableoid = ANY (" + sqlscan.QuoteLiteral(size.members) + "::pg_catalog.oid[])"
	}
	if e.split {
		e.serial = whySerial(table, size)
	}
	if !e.split || e.serial != "" {
		if spec.Where == "" {
			e.meter.ExpectRows(size.rows)
		}
		return p, nil
	}

	p.striped, p.pages = true, shardStripe
	if spec.Shards <= 1 {
		p.pages = max(1, ceilDiv(size.longest, max(size.pages/stripePages, 4*int64(jobs))))
	}
	p.total = ceilDiv(size.longest, p.pages)
	return p, nil
}

func selectFrom(table relation, spec TableSpec) string {
	columns := "*"
	if len(spec.Columns) > 0 {
		quoted := make([]string, len(spec.Columns))
		for i, name := range spec.Columns {
			quoted[i] = sqlscan.QuoteName(name)
		}
		columns = strings.Join(quoted, ", ")
	}
	where := "true"
	if strings.TrimSpace(spec.Where) != "" {
		where = "(" + spec.Where + "\n)" // the newline ends a comment
	}
	return "SELECT " + columns + " FROM " + table.name + " WHERE " + where
}

func whySerial(table relation, size measurement) string {
	switch {
	case table.kind == "v":
		return table.name + " is a view, which has no pages to split"
	case !size.allHeap:
		return table.name + " is not all in ordinary local tables, so it has no pages to split"
	case !table.readable:
		return "splitting " + table.name + " needs the SELECT privilege on the whole table"
	}
	return ""
}
