package querylog

import (
	"context"
	"database/sql/driver"
	_ "embed" // for conditions
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// fixedErrors have texts that quote nothing.
var fixedErrors = []error{context.Canceled, context.DeadlineExceeded, os.ErrDeadlineExceeded, driver.ErrBadConn, io.ErrUnexpectedEOF}

// appendError describes a failure. Drivers quote arguments in their own errors too, so by default only fixed texts
// are logged. sensitive says that err's own text may quote a secret.
func (o *Options) appendError(attrs []slog.Attr, err error, sensitive bool) []slog.Attr {
	kind := fmt.Sprintf("%T", err)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		kind = errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		kind = "host lookup failed"
	}
	if server := servererror.FieldsOf(err); server.Code != "" {
		kind = "server error"
		attrs = appendNames(attrs, server)
	}
	for _, fixed := range fixedErrors {
		if errors.Is(err, fixed) {
			kind = fixed.Error()
		}
	}
	switch {
	case !o.ErrorMessages:
		return append(attrs, slog.String("error", kind))
	case sensitive:
		return append(attrs, slog.String("error", kind+": "+secret.Mark))
	}
	text := listOfNumbers.ReplaceAllLiteralString(err.Error(), secret.Mark)
	return append(attrs, slog.String("error", o.Secrets.Hide(text)))
}

// listOfNumbers matches the ways in which Go prints a []byte, as pgx does with an argument that it cannot encode.
var listOfNumbers = regexp.MustCompile(`\{0x[0-9a-f]+(, 0x[0-9a-f]+)+\}|\[\d+( \d+)+\]`)

//go:embed conditions.txt
var conditions string

// appendNames appends the parts of a server's error that hold no value.
func appendNames(attrs []slog.Attr, server servererror.Fields) []slog.Attr {
	for _, attr := range []slog.Attr{
		slog.String("sqlstate", server.Code),
		slog.String("condition", conditionName(server.Code)),
		slog.String("constraint", server.Constraint),
		slog.String("table", server.Table),
		slog.String("column", server.Column),
	} {
		if attr.Value.String() != "" {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}

// conditionName returns the name of an error's code, or "" if PostgreSQL has none for it.
func conditionName(code string) string {
	_, rest, found := strings.Cut(conditions, "\n"+code+" ")
	if !found {
		return ""
	}
	return rest[:strings.IndexAny(rest, "\r\n")]
}

// mayQuoteSecret reports whether the statement has a hidden value, or one that RedactArg could not be asked about.
// An error can quote a value in part, escaped, or after a function has changed it, so searching its text would not do.
func (e *Entry) mayQuoteSecret() bool {
	if e.statement.sensitive || len(e.hidden) > 0 || e.hidesError {
		return true
	}
	hasNoText := func(arg Arg) bool { return !arg.known }
	return e.conn.opts.RedactArg != nil && slices.ContainsFunc(e.sent.Args, hasNoText)
}

// ConnectFailed writes the record of an attempt to connect that began at start. Nil Options log nothing.
func (o *Options) ConnectFailed(ctx context.Context, start time.Time, err error) {
	if o == nil {
		return
	}
	elapsed := time.Since(start)
	level, write := o.levelFor(ctx, elapsed, true)
	if !write || !o.keeps(ctx, "") {
		return
	}
	// Any other error may be about a malformed connection string, and quote a piece of its password.
	fromServer := servererror.Code(err) != ""
	_, fromNetwork := errors.AsType[*net.OpError](err)
	sensitive := !fromServer && !fromNetwork

	record := slog.NewRecord(time.Now(), level, "connect", newCallerFinder(o).find(ctx))
	record.AddAttrs(slog.Duration("duration", elapsed))
	record.AddAttrs(o.appendError(nil, err, sensitive)...)
	o.write(ctx, &record)
}
