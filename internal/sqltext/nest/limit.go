package nest

import "strconv"

// Limit returns SQL for the first rows of a statement that does not write. The server plans it as it would with a
// LIMIT of the statement's own: it prefers an index to sorting, and sorts only the rows that it keeps.
func (s Statement) Limit(rows int64) string {
	return s.leading + "SELECT * FROM (" + s.with + s.main + ") AS " + s.unusedName() +
		" LIMIT " + strconv.FormatInt(rows, 10) + s.trailing
}

// Declare returns SQL that opens a cursor on a statement that does not write.
func (s Statement) Declare(cursor string) string {
	return s.leading + "DECLARE " + cursor + " NO SCROLL CURSOR FOR " + s.with + s.main + s.trailing
}
