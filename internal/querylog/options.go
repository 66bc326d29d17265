// Package querylog writes the query log: one slog record for each statement.
//
// It is told plain events, and knows no driver. Its caller keeps a [Conn] for each connection, starts an [Entry] before
// a statement runs, and tells it what was [Sent], the first rows, and the [End]. Only then is it known whether the
// record is wanted, so turning arguments into text, and hiding secrets, comes last.
package querylog

import (
	"context"
	"log/slog"
	"time"

	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// Options say what is logged. The root package documents each beside the function that sets it.
type Options struct {
	Handler slog.Handler
	// HandlerContext turns a statement's context into the one that the handler gets. It may be nil.
	HandlerContext func(context.Context) context.Context

	Level      slog.Level
	ErrorLevel *slog.Level
	SlowLevel  *slog.Level
	SlowOver   time.Duration // from when SlowLevel applies
	SlowerThan time.Duration // a success that takes less is left out

	Filters []func(ctx context.Context, query string) bool // a statement is logged if all of them return true

	Begin         bool
	ErrorMessages bool
	Args          bool
	Rows          int
	TextLimit     int // in bytes, for each argument and cell
	RedactArg     func(query string, n int, text string) bool
	RedactColumn  func(query, column string) bool
	Secrets       secret.Rules

	SkippedCallers []string
}

// NewOptions applies the root package's options, whose parameter's type is not exported, to the defaults.
func NewOptions[T ~struct{ Options }, Option ~func(*T)](l *slog.Logger, opts []Option) *Options {
	target := T{Options{Handler: l.Handler(), Level: slog.LevelInfo, TextLimit: 4096}}
	for _, opt := range opts {
		if opt != nil {
			opt(&target)
		}
	}
	applied := struct{ Options }(target)
	return &applied.Options
}

func (o *Options) write(ctx context.Context, record *slog.Record) {
	if o.HandlerContext != nil {
		ctx = o.HandlerContext(ctx)
	}
	_ = o.Handler.Handle(ctx, *record) // a slog.Logger drops this error too
}

// MayWrite reports whether any outcome of a statement would be logged.
func (o *Options) MayWrite(ctx context.Context) bool {
	return o.Handler.Enabled(ctx, o.Level) ||
		o.ErrorLevel != nil && o.Handler.Enabled(ctx, *o.ErrorLevel) ||
		o.SlowLevel != nil && o.Handler.Enabled(ctx, *o.SlowLevel)
}

// keeps reports whether the filters let a statement into the log.
func (o *Options) keeps(ctx context.Context, query string) bool {
	for _, keep := range o.Filters {
		if !keep(ctx, query) {
			return false
		}
	}
	return true
}

// levelFor returns the level of a finished statement's record, and whether to write it.
func (o *Options) levelFor(ctx context.Context, elapsed time.Duration, failed bool) (_ slog.Level, write bool) {
	if !failed && elapsed < o.SlowerThan {
		return 0, false
	}
	level := o.Level
	asSlow := o.SlowLevel != nil && elapsed >= o.SlowOver
	asError := o.ErrorLevel != nil && failed
	switch {
	case asSlow && asError:
		level = max(*o.SlowLevel, *o.ErrorLevel)
	case asSlow:
		level = *o.SlowLevel
	case asError:
		level = *o.ErrorLevel
	}
	return level, o.Handler.Enabled(ctx, level)
}

// MayNeedArgs reports whether records can depend on arguments. Even arguments that are not logged can decide whether
// an error's text or a row's value is hidden.
func (o *Options) MayNeedArgs() bool {
	return o.Args || o.RedactArg != nil && (o.ErrorMessages || o.Rows > 0)
}
