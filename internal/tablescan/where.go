package tablescan

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/servererror"
)

// checkWhere has the server plan the filter. That also locks the tables that it names, in time for the first check
// for changes.
func (tx *Tx) checkWhere(ctx context.Context, t *Table) error {
	query := t.selectWhere()
	_, err := tx.ask(ctx, query+" LIMIT 0", t.spec.Args...)
	return t.whereError(query, err)
}

// whereError returns a WhereError if err points into the user's part of query, and otherwise err.
func (t *Table) whereError(query string, err error) error {
	text := cmp.Or(t.spec.Query, t.spec.Where)
	before, found := strings.CutSuffix(query, text+afterWhere)
	if t.IsQuery() {
		found = true
		before = ""
		if query == t.noRows() {
			before = beforeQuery
		}
	}
	position := servererror.FieldsOf(err).Position - utf8.RuneCountInString(before)
	if !found || text == "" || position < 1 {
		return err
	}
	return &servererror.WhereError{Where: text, Position: min(position, utf8.RuneCountInString(text)+1), Err: err}
}
