package querylog

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// A serverError is an error that PostgreSQL reported, through either driver.
type serverError interface {
	error
	SQLState() string
}

// fixedErrors have texts that quote nothing.
var fixedErrors = []error{context.Canceled, context.DeadlineExceeded, driver.ErrBadConn, io.ErrUnexpectedEOF}

func (e *Entry) appendError(attrs []slog.Attr, err error) []slog.Attr {
	// Drivers quote arguments in their own errors too, so by default only fixed texts are logged.
	kind, state := fmt.Sprintf("%T", err), ""
	if server, ok := errors.AsType[serverError](err); ok {
		kind, state = "server error", server.SQLState()
		attrs = append(attrs, slog.String("sqlstate", state))
	}
	for _, fixed := range fixedErrors {
		if errors.Is(err, fixed) {
			kind = fixed.Error()
		}
	}
	switch {
	case !e.conn.opts.ErrorMessages:
		return append(attrs, slog.String("error", kind))
	case e.mayQuoteSecret(state):
		return append(attrs, slog.String("error", kind+": "+secret.Mark))
	}
	return append(attrs, slog.String("error", secret.Hide(err.Error())))
}

// mayQuoteSecret reports whether the statement has a hidden value. An error can quote a value in part, escaped, or
// after a function has changed it, so searching its text for the value would not be enough.
func (e *Entry) mayQuoteSecret(sqlState string) bool {
	if e.statement.sensitive || len(e.hidden) > 0 {
		return true
	}
	// RedactArg could not be asked about an argument without text. That does not matter for class 42, mistakes in
	// the SQL, which the server finds before it gets the arguments.
	return e.conn.opts.RedactArg != nil && !strings.HasPrefix(sqlState, "42") &&
		slices.ContainsFunc(e.sent.Args, func(arg Arg) bool { return !arg.known })
}
