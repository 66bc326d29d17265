package backend

import "github.com/pgtext/pgtext/internal/sqltext/sqlscan"

// ColumnsCanChange reports whether sql is a FETCH or an EXECUTE. Its columns are those of whatever has the name now.
// The server does not notice when they differ from an earlier description, so such a statement must be described each time.
func ColumnsCanChange(sql string) bool {
	for t := range sqlscan.Tokens(sql) {
		if t.Kind != sqlscan.Blank {
			return t.Is("fetch") || t.Is("execute")
		}
	}
	return false
}
