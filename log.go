package pgtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/pgtext/pgtext/internal/secret"
)

// WithLogger writes one record to l for each statement, commit and rollback, when it has finished.
// A query has finished when its rows are closed. A nil l turns logging off.
//
// The record's message is "statement", and its attributes are
//
//	sql       the statement, with what looks like a password hidden
//	tag       the command tag, if there is one
//	rows      the count in the tag, or else the rows read or affected
//	duration  the time from the start until it finished
//	sqlstate  a server error's code
//	error     the kind of any error; its text with LogErrorMessages
//	args      with LogArgs, the arguments as SQL literals
//	replay    with LogArgs, the statement with those literals in place, to paste into psql
func WithLogger(l *slog.Logger, opts ...LogOption) Option {
	if l == nil {
		return func(c *config) { c.log = nil }
	}
	log := &logger{out: l, level: slog.LevelInfo, argLimit: 4096}
	for _, opt := range opts {
		if opt != nil {
			opt(log)
		}
	}
	return func(c *config) { c.log = log }
}

// A LogOption configures [WithLogger].
type LogOption func(*logger)

type logger struct {
	out      *slog.Logger
	level    slog.Level
	slow     time.Duration
	messages bool
	args     bool
	argLimit int
	redact   func(query string, n int, text string) bool
}

// LogLevel sets the level of the records. The default is [slog.LevelInfo].
func LogLevel(level slog.Level) LogOption {
	return func(l *logger) { l.level = level }
}

// LogSlowerThan leaves out the statements that succeed in less time than d.
func LogSlowerThan(d time.Duration) LogOption {
	return func(l *logger) { l.slow = d }
}

// LogErrorMessages logs the text of errors. It is off by default, since a message can quote arguments and rows.
func LogErrorMessages() LogOption {
	return func(l *logger) { l.messages = true }
}

// LogArgs logs the arguments, as the driver sent them. It is off by default, since they can be secrets.
//
// An argument that is redacted, is cut, or has no literal is marked in braces, which are a syntax error:
// replaying it does nothing, rather than something else.
func LogArgs() LogOption {
	return func(l *logger) { l.args = true }
}

// LogArgLimit cuts each logged argument to n bytes of text, and marks it so. The default is 4096, and 0 is no limit.
func LogArgLimit(n int) LogOption {
	return func(l *logger) { l.argLimit = n }
}

// LogRedact hides the logged arguments for which hide returns true. It gets the statement, the argument's
// number (1 for $1) and its whole text. It is not asked about NULL, and must be safe for concurrent use.
func LogRedact(hide func(query string, n int, text string) bool) LogOption {
	return func(l *logger) { l.redact = hide }
}

func (l *logger) write(w *watcher, tag Tag, rows int64, err error) {
	elapsed := time.Since(w.start)
	if err == nil && elapsed < l.slow {
		return
	}
	attrs := append(make([]slog.Attr, 0, 8), slog.String("sql", secret.HideSQL(w.sql)))
	if tag.text != "" {
		attrs = append(attrs, slog.String("tag", tag.text))
	}
	if tag.hasCount() {
		rows = tag.RowsAffected()
	}
	attrs = append(attrs, slog.Int64("rows", rows), slog.Duration("duration", elapsed))
	if err != nil {
		attrs = l.appendError(attrs, err)
	}
	if len(w.args) > 0 {
		attrs = append(attrs, slog.Any("args", w.args))
	}
	if w.replay != "" {
		attrs = append(attrs, slog.String("replay", w.replay))
	}
	// What the application asked of its statement must not apply to any that a handler runs with this context.
	ctx := context.WithValue(w.ctx, requestKey{}, &request{})
	l.out.LogAttrs(ctx, l.level, "statement", attrs...)
}

type serverError interface {
	error
	SQLState() string
}

func (l *logger) appendError(attrs []slog.Attr, err error) []slog.Attr {
	// Drivers quote arguments in their own errors too, so by default only fixed texts are logged.
	text := fmt.Sprintf("%T", err)
	if server, ok := errors.AsType[serverError](err); ok {
		attrs = append(attrs, slog.String("sqlstate", server.SQLState()))
		text = "server error"
	}
	for _, known := range []error{context.Canceled, context.DeadlineExceeded, driver.ErrBadConn, io.ErrUnexpectedEOF} {
		if errors.Is(err, known) {
			text = known.Error()
		}
	}
	if l.messages {
		text = err.Error()
	}
	return append(attrs, slog.String("error", text))
}
