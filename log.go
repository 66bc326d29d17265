package pgtext

import (
	"context"
	"log/slog"
	"time"

	"github.com/pgtext/pgtext/internal/querylog"
)

// WithLogger writes one record to l for each statement, commit and rollback, when it has finished.
// A query has finished when its rows are closed. A nil l turns logging off.
//
// The record's source is the application's line that ran the statement. Its message is "statement", and its
// attributes are
//
//	sql              the statement; without LogArgs, its string literals are hidden
//	tag              the command tag, if there is one
//	rows             the count in the tag, or else the rows read or affected
//	duration         the time from the start until it finished
//	driver_duration  for a query, that time less what the application took between rows
//	tx_duration      for a commit or rollback, how long its transaction lasted
//	sqlstate         a server error's code
//	condition        that code's name, such as unique_violation
//	constraint       the constraint that the error names; table and column are alike
//	error            the kind of any error; its text with LogErrorMessages
//	args             with LogArgs, the arguments as SQL literals
//	replay           with LogArgs, the statement with those literals in place, to paste into psql
//	conn_id          the connection's number in this process
//	tx_id            inside a sql.Tx, the transaction's number in this process
//	pid              over pgx, the ID of the server's process
//	columns          with LogRows, the names of a query's columns
//	first_rows       with LogRows, its first rows
//
// A failed attempt to connect has a record with the message "connect", its duration and its error.
//
// Even with LogArgs, if a statement has a word such as password, secret or token in it, all its string literals and
// all its arguments are hidden, unless [LogNotSecret] has that name. So is any value that looks like a connection
// string with a password, also as the bytes of a bytea.
func WithLogger(l *slog.Logger, opts ...LogOption) Option {
	if l == nil {
		return func(c *config) { c.logOptions = nil }
	}
	options := querylog.NewOptions(l, opts)
	options.HandlerContext = handlerContext
	return func(c *config) { c.logOptions = options }
}

// handlerContext drops the mode and the tags that the application asked of its statement.
// They must not apply to a statement that the log's handler runs with the same context.
func handlerContext(ctx context.Context) context.Context {
	if ctx.Value(requestKey{}) == nil {
		return ctx
	}
	return context.WithValue(ctx, requestKey{}, &request{})
}

// A LogOption configures [WithLogger], or the tracer of package pgxtext.
type LogOption func(*logger)

// logger keeps an internal type out of LogOption's signature.
type logger struct{ querylog.Options }

// LogLevel sets the level of the records. The default is [slog.LevelInfo].
func LogLevel(level slog.Level) LogOption {
	return func(l *logger) { l.Level = level }
}

// LogErrorLevel sets the level of the records of statements that fail. By default they have the level of the others.
func LogErrorLevel(level slog.Level) LogOption {
	return func(l *logger) { l.ErrorLevel = &level }
}

// LogSlowLevel sets the level of the records of statements that take at least as long as over.
// If [LogErrorLevel] applies to a statement too, the higher level counts.
func LogSlowLevel(over time.Duration, level slog.Level) LogOption {
	return func(l *logger) {
		l.SlowOver = over
		l.SlowLevel = &level
	}
}

// LogSlowerThan leaves out the statements that succeed in less time than d.
func LogSlowerThan(d time.Duration) LogOption {
	return func(l *logger) { l.SlowerThan = d }
}

// LogIf logs only the statements for which keep returns true. With several, all must.
//
// keep is called before a statement runs, with its context and its SQL, and must be safe for concurrent use.
// For a transaction's BEGIN, COMMIT or ROLLBACK it gets that command, and for a failure to connect it gets "".
//
// A handler that writes to the logged database needs this, so that its own statements are left out. It runs while
// the statement still has its connection, so it must not wait for another from a pool that can be full.
func LogIf(keep func(ctx context.Context, query string) bool) LogOption {
	return func(l *logger) {
		if keep != nil {
			l.Filters = append(l.Filters, keep)
		}
	}
}

// LogBegin also logs the start of each [database/sql.Tx], as a BEGIN with its isolation level. With [LogArgs] every
// record of a transaction then has a replay, from BEGIN to COMMIT, so that they can be pasted into psql together.
func LogBegin() LogOption {
	return func(l *logger) { l.Begin = true }
}

// LogErrorMessages logs the text of errors. It is off by default, since a message can quote arguments and rows.
// The text is still left out for a statement that looks secret, or has an argument that is redacted.
func LogErrorMessages() LogOption {
	return func(l *logger) { l.ErrorMessages = true }
}

// LogArgs logs the arguments, as the driver sent them, and the statement's own string literals.
// It is off by default, since they can be secrets.
//
// An argument that is redacted, is cut, or has no literal is marked in braces, which are a syntax error:
// replaying it does nothing, rather than something else.
func LogArgs() LogOption {
	return func(l *logger) { l.Args = true }
}

// LogRows logs a query's column names and its first n rows, as strings in PostgreSQL's text, with nil for NULL.
// Only rows that the application has read are logged. The values of a column whose name has a word such as password,
// secret or token in it are hidden, and [LogRedactColumns] hides others.
func LogRows(n int) LogOption {
	return func(l *logger) { l.Rows = n }
}

// LogArgLimit cuts each logged argument, and each value in a logged row, to n bytes of text, and marks it so.
// The default is 4096, and 0 is no limit.
func LogArgLimit(n int) LogOption {
	return func(l *logger) { l.TextLimit = n }
}

// LogRedact hides the logged arguments for which hide returns true. It gets the statement, the argument's
// number (1 for $1) and its whole text. If that text has a bytea in hex, hide is also asked about its bytes.
// It is not asked about NULL, and must be safe for concurrent use.
func LogRedact(hide func(query string, n int, text string) bool) LogOption {
	return func(l *logger) { l.RedactArg = hide }
}

// LogRedactColumns hides, in the rows that [LogRows] logs, the columns for which hide returns true.
// It gets the statement and the column's name, and must be safe for concurrent use.
func LogRedactColumns(hide func(query, column string) bool) LogOption {
	return func(l *logger) { l.RedactColumn = hide }
}

// LogNotSecret names columns, tables and keys that only look secret, such as secretary_id or next_page_token, so that
// they hide nothing. A name counts only where it stands whole, in any case.
func LogNotSecret(names ...string) LogOption {
	return func(l *logger) { l.Secrets.Allow(names...) }
}

// LogSkipCallers makes a record's source look past the program's own database layer, as it does past sqlx or GORM.
// Each name is an import path, which takes in the packages below it, or a type or function as a stack trace names it:
// "example.com/shop/store", "example.com/shop/store.(*DB)", "main.mustExec".
func LogSkipCallers(names ...string) LogOption {
	return func(l *logger) { l.SkippedCallers = append(l.SkippedCallers, names...) }
}
