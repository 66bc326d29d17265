package export

import (
	"time"

	"github.com/pgtext/pgtext"
)

// Options are COPY's options, and a few more. The zero value is COPY … (FORMAT csv).
// What COPY refuses is refused here, before the query runs.
type Options struct {
	Format Format
	// Header writes the column names first, even if there are no rows.
	Header bool
	// Delimiter must be ASCII. The default is a comma; a tab for Text; a semicolon with DecimalComma.
	Delimiter rune
	// Null is written for NULL. The default is nothing, or \N for Text.
	Null *string

	// Quote must be ASCII, and is not for Text. The default is a double quote.
	Quote rune
	// Escape goes before a Quote or Escape inside quotes. The default is Quote.
	Escape rune
	// ForceQuote names columns whose values are always quoted, unless NULL. The names are exact, not SQL.
	// Over lib/pq, and in pgx's exec and simple_protocol modes, a wrong name is found only once the query has
	// started, though before any output.
	ForceQuote []string
	// ForceQuoteAll does the same for every column.
	ForceQuoteAll bool

	// CRLF ends CSV's rows with CR LF, as RFC 4180 does. Line breaks inside values stay as they are.
	CRLF bool

	// AsText names columns that a workbook or Parquet gets as PostgreSQL's text, whatever their type. The names are
	// exact, not SQL. One that no table or query of the export has is an error.
	AsText []string
	// AsTextPatterns chooses more such columns, by patterns of the form [[schema.]table.]column, which are written as
	// those of [TableSpec.ExcludeColumns] are. One that matches no column is an error.
	AsTextPatterns []string

	// UUIDAndTimeTypes writes uuid and time with Parquet's UUID and TIME types, which Spark cannot open, and not as
	// STRINGs. It is only for Parquet.
	UUIDAndTimeTypes bool
	// DecimalPrecision and DecimalScale give a DECIMAL to every numeric that has no precision, or more than 38 digits,
	// and that would otherwise be a STRING. A value that does not fit exactly is an error. They are only for Parquet.
	DecimalPrecision, DecimalScale int

	// DecimalComma writes floats and numerics with a comma. It is only for Spreadsheet.
	DecimalComma bool

	// NumbersAsStrings puts int8 and numeric values in quotes, for readers such as JavaScript that would round them.
	// It is only for JSON and JSONLines.
	NumbersAsStrings bool

	// AnyFileName lets a file or a download have a name that stands for another format, such as CSV in rows.json.
	// The name still chooses the compression.
	AnyFileName bool

	// Edit is called with each row before it is written. It may read and set cells, and return [SkipRow] to leave the
	// row out. Any other error ends the export, which returns it. A cell that it does not set is written just as
	// without Edit. It is called from several goroutines at once only if a table is read with Jobs above 1.
	Edit func(*Row) error

	// Headers maps a column's name to its name in the output. A name that the export has no column of is an error.
	// Edit and the other options still go by the column's own name. A format with optional headers needs Header too.
	Headers map[string]string

	// Settings hold for this export only, such as TimeZone, role or a tenant for row security. They are sent as
	// parameters, so their values may come from outside. [Rows] and [Values] run no query, and refuse them.
	Settings map[string]string

	// Limit is the most rows to write, not counting those that Edit skips. Zero means no limit. In an export of
	// several tables it holds for each. The server stops early if it can, and a Tx stays usable.
	// A statement that writes still does all its work. To tell whether there are more rows, Edit is called past the limit.
	Limit int64

	// FailIfEmpty makes an export without rows fail with [ErrEmpty]. It writes nothing then, and replaces no file.
	FailIfEmpty bool

	// Location is the zone in which [Rows] and [Values] print a timestamptz. The other functions print in the session's
	// zone, which Settings can choose, and refuse it.
	Location *time.Location

	// Progress is called after each write, never concurrently. The export waits for it.
	Progress func(Progress)
}

// Progress tells how far an export has come.
type Progress struct {
	Rows, Bytes int64 // as in Stats
	// Fraction is an estimate of the share that is done, up to 1. It is 0 while the size is not known.
	Fraction float64
}

// Stats tells what an export wrote. With an error it tells what was written before that.
type Stats struct {
	Rows  int64 // without the header
	Bytes int64 // before any compression
	// Tag is the query's command tag. It is empty after an error, for [Rows] and [Values], for a table, and if Limit
	// has stopped the statement.
	Tag pgtext.Tag
	// Truncated says that [Options.Limit] left rows out.
	Truncated bool
	// Serial says why a table that was to be split was read whole on one connection. Otherwise it is empty.
	Serial string
	// Notice says what else a user should know, such as that there were fewer connections than Jobs, or that a
	// workbook's cells keep only 15 digits of a number. Usually it is empty.
	Notice string
}
