// Package export writes query results as CSV or as COPY's text format, byte for byte as PostgreSQL's COPY would,
// or as CSV made for a spreadsheet. It streams, in flat memory.
//
//	stats, err := export.Query(ctx, os.Stdout, db, export.Options{Header: true}, "SELECT * FROM orders WHERE day = $1", day)
//
// [Query] is the fast path, and needs a database that pgtext wraps. [Rows] takes rows from any driver.
// [WriteFile] makes a file that appears only when it is whole, and [Download] an HTTP response.
// [Table] and [TableFiles] read one table on several connections, and [HoldSnapshot] lets several machines share that.
package export
