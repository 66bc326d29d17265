// Package mocktext is pgtext over go-sqlmock, for tests that need no server.
//
// The mock gets only the application's own statements. Text is made from the Go values that it returns. Where a value
// does not tell its type, as a time.Time for a date does not, name it with sqlmock.NewColumn(…).OfType("DATE", …).
package mocktext

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
)

// New is sqlmock.New with the database wrapped. Each call makes a mock of its own, so tests may run in parallel.
//
// The mock takes slices, as arguments and in the rows of its own NewRows method, where a slice gets an array's text.
// The function sqlmock.NewRows knows no mock, and panics on one.
func New(opts ...pgtext.Option) (*sql.DB, sqlmock.Sqlmock, error) {
	bare, mock, err := sqlmock.New(sqlmock.ValueConverterOption(sliceConverter{}))
	if err != nil {
		return nil, nil, err
	}
	db, err := Wrap(bare, mock, opts...)
	return db, mock, err
}

// A sliceConverter is database/sql's own converter, except that it lets slices pass.
type sliceConverter struct{}

func (sliceConverter) ConvertValue(v any) (driver.Value, error) {
	value, err := driver.DefaultParameterConverter.ConvertValue(v)
	_, isValuer := v.(driver.Valuer)
	list := reflect.ValueOf(v)
	switch {
	case err == nil, isValuer, list.Kind() != reflect.Slice:
		return value, err
	case list.IsNil():
		return nil, nil // as pgx sends it
	}
	return v, nil
}

// Wrap is [New] for a mock that was made with sqlmock's own options. It closes bare, and returns the database to use
// in its place. Call it before setting any expectations.
func Wrap(bare *sql.DB, mock sqlmock.Sqlmock, opts ...pgtext.Option) (*sql.DB, error) {
	conn, ok := mock.(driver.Conn)
	if !ok || bare == nil {
		return nil, fmt.Errorf("mocktext: want the database and the mock that sqlmock.New returned, got a %T", mock)
	}
	db := sql.OpenDB(pgtext.WrapConnector(connector{conn, bare.Driver()}, opts...))
	_ = bare.Close() // the mock only complains that it was not told to expect this

	// As with sqlmock.New, one connection is open from the start, so that closing the database reaches the mock.
	first, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, first.Close()
}

// A connector gives the mock itself for every connection, as sqlmock's driver does, but needs no name for it.
type connector struct {
	mock   driver.Conn
	driver driver.Driver
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.mock, nil }

func (c connector) Driver() driver.Driver { return c.driver }

// NewResult returns a result for WillReturnResult that has a command tag, such as "INSERT 0 5".
// [pgtext.CaptureTag] and the log get the tag, and RowsAffected gives its count.
func NewResult(tag string) driver.Result {
	var parsed pgtext.Tag
	_ = parsed.UnmarshalText([]byte(tag)) // it never fails
	return backend.TaggedResult{Result: driver.RowsAffected(parsed.RowsAffected()), Tag: tag}
}

// WithTag gives rows a command tag, such as "DELETE 2", and returns them for WillReturnRows. [pgtext.CaptureTag], the
// log and an export's Stats get the tag. It takes the place of the rows' CloseError, since a query that fails has no tag.
func WithTag(rows *sqlmock.Rows, tag string) *sqlmock.Rows {
	return rows.CloseError(backend.RowsTag(tag))
}
