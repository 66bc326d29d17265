package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/servererror"
)

// ErrSeveralResults is the error for SQL that has more than one statement that returns rows.
var ErrSeveralResults = errors.New("export: the query gives more than one result")

// ErrClosedEarly is the error for rows that were closed before Next had returned io.EOF.
var ErrClosedEarly = errors.New("export: the rows were closed before their end")

// ErrOptions is export.ErrOptions. It stands here, since some options can be judged only by the server or the driver.
var ErrOptions = errors.New("export: the options are not valid")

// An optionsError is ErrOptions to errors.Is, and has the text of its cause.
type optionsError struct{ cause error }

func (e optionsError) Error() string   { return e.cause.Error() }
func (e optionsError) Unwrap() []error { return []error{ErrOptions, e.cause} }

// Refuse marks err as a refusal of options. It returns nil for nil.
func Refuse(err error) error {
	if err == nil || errors.Is(err, ErrOptions) {
		return err
	}
	return optionsError{err}
}

// SettingsFailed returns the export's error for a failure to set its settings. It is a refusal of options if no
// session could have such a name or value.
func SettingsFailed(err error) error {
	const undefinedObject, invalidName, invalidValue, cannotChange, notText = "42704", "42602", "22023", "55P02", "22021"
	err = fmt.Errorf("export: cannot apply the settings: %w", err)
	switch servererror.Code(err) {
	case undefinedObject, invalidName, invalidValue, cannotChange, notText:
		return Refuse(err)
	}
	return err
}

// AtEnd reports whether err is the proper end of the rows.
func AtEnd(err error) bool { return err == io.EOF } //nolint:errorlint // an error that wraps io.EOF is a lost connection

// WithContextError adds the context's error to err, since lib/pq leaves it out of the error for a cancelled query.
func WithContextError(ctx context.Context, err error) error {
	if cause := ctx.Err(); err != nil && cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

var errLiftTimeout = errors.New("statement_timeout counts the time spent writing the rows too: " +
	"to lift it, set statement_timeout to 0 for the connection or the transaction")

// Explain is WithContextError, and also says what to do about a statement that ran out of time.
func Explain(ctx context.Context, err error) error {
	if ctx.Err() == nil && servererror.IsTimeout(err) && !errors.Is(err, errLiftTimeout) {
		return fmt.Errorf("%w; %w", err, errLiftTimeout)
	}
	return WithContextError(ctx, err)
}
