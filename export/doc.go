// Package export writes query results and tables in PostgreSQL's own text: as CSV or text byte for byte as COPY
// would, as JSON as row_to_json would, as psql's aligned table, or for a spreadsheet.
//
//	stats, err := export.Query(ctx, os.Stdout, db, export.Options{Header: true}, "SELECT * FROM orders WHERE day = $1", day)
//
// An export has a source, a format and an output. Any format goes with any source and output, except that a workbook
// and an aligned table cannot be cut into parts. A set of files needs a query or tables, rather than [Rows].
//
//   - The source is a query ([Query]), a table that several connections can read ([Table]), or rows that the program
//     has from any driver ([Rows]). [HoldSnapshot] lets several machines share a table. Package pgxexport takes
//     pgx's own connections and pools.
//   - The format is in the [Options]. Packages xlsx and parquet add Excel workbooks and Parquet.
//   - The output is an io.Writer, a file that appears only when it is whole ([WriteFile]), an HTTP response ([Serve]
//     and [Download]), or a set of files ([Tables], [QueryFiles] and [TableFiles]).
//
// The program's own code can stand at either end, or in the middle. [Values] writes rows that it has made, [Each] hands
// it the rows in place of an output, and [Options.Edit] lets it change or skip them on their way to any format.
//
// An export that returns no error is whole and right. Where it cannot be sure of that, it takes a slower way or fails.
package export
