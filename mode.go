package pgtext

import (
	"context"
	"errors"
	"strconv"
)

// A Mode says which Scan destinations get PostgreSQL's text. A bytea is its bytes in every mode.
//
// With no mode given, a database is in Text, except that on Go 1.27 a Scanner gets what the bare driver gives.
// The sql.Null types of strings and byte slices still get text.
type Mode int

const (
	// Text gives text to strings, byte slices, any and Scanners. Numbers and bools get the value that the text
	// denotes. On Go 1.27 a time.Time, and pgx's slices and ranges, get what the bare driver gives. On Go 1.26,
	// where a driver cannot see the destination, scanning into a time.Time is an error, and so is scanning into a
	// json.RawMessage without [WithByteValues].
	Text Mode = iota

	// Auto gives text to strings, []byte, sql.RawBytes, sql.NullString and sql.Null[string], and to every other
	// destination what the bare driver gives. It needs Go 1.27.
	Auto

	// Native gives what the bare driver gives. Tags, the log and exports still work.
	Native
)

var modeNames = [...]string{Text: "text", Auto: "auto", Native: "native"}

// String returns the mode's name in a connection string.
func (m Mode) String() string {
	if m < Text || m > Native {
		return "Mode(" + strconv.Itoa(int(m)) + ")"
	}
	return modeNames[m]
}

func (m Mode) check() error {
	switch {
	case m < Text || m > Native:
		return errors.New("pgtext: unknown " + m.String() + ": want Text, Auto or Native")
	case m == Auto && !seesDestinations:
		return errors.New("pgtext: Auto mode needs a program built with Go 1.27 or later: " +
			"use Native (pgtext_mode=native) to keep the driver's values, or Text (pgtext_mode=text) for text")
	}
	return nil
}

// ContextWithMode returns a context whose statements run in mode m, whatever the options and the connection string
// say. The context that executes a statement counts, not the one that prepared it.
func ContextWithMode(ctx context.Context, m Mode) context.Context {
	r := requestOf(ctx)
	r.mode = m
	r.hasMode = true
	return context.WithValue(ctx, requestKey{}, &r)
}

// A request is all that a context asks of the wrapper, so that a statement looks it up once.
type request struct {
	mode    Mode
	hasMode bool
	tags    []*Tag
}

type requestKey struct{}

func requestOf(ctx context.Context) request {
	if r, ok := ctx.Value(requestKey{}).(*request); ok {
		return *r
	}
	return request{}
}
