// Package backend is the seam between the wrapper and what it knows of particular drivers.
// The wrapper sees a Session, and imports no driver.
package backend

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// A Call is one execution of a statement.
type Call struct {
	SQL  string
	Args []driver.NamedValue
	Stmt driver.Stmt // the driver's own, if the statement was prepared
	// InTx says that the application has begun a transaction. It is for a Session that cannot ask its driver.
	InTx bool

	Native     bool  // Scan will ask no text of the rows
	LogsRows   bool  // the log will, even if Scan does not
	ServerText bool  // all text must be the server's own
	Untouched  Types // Scan will ask no text of these columns
}

// A Session runs statements on one connection, when more is wanted of them than the driver's interfaces give.
// Its errors are the ones that the bare driver would return.
type Session interface {
	Query(ctx context.Context, call Call) (Rows, error)
	// Export runs the query of an export. The SQL and the arguments of call count, and not those of q.
	Export(ctx context.Context, call Call, q source.Query) (source.DriverRows, error)
	// Exec also returns the command tag, or "" if there is none.
	Exec(ctx context.Context, call Call) (driver.Result, string, error)
	// BeforeBegin asks the server now what may not be asked during the transaction.
	BeforeBegin(ctx context.Context) error
	// HasTags reports whether the driver has command tags.
	HasTags() bool

	LogSession
}

// Rows is a result that can be read both as text and as the bare driver gives it.
type Rows interface {
	// Driver returns the rows that know the columns and further result sets. Only this interface may move them.
	Driver() driver.Rows
	// Advance moves to the next row, or returns io.EOF.
	Advance() error
	// NextResultSet moves to the next result, or returns io.EOF.
	NextResultSet() error

	// Cell returns the text of a column of the current row.
	Cell(i int) (column.Form, []byte, error)
	// Text is Cell for the application. The result fails at its end if that text proves not to be the server's.
	Text(i int) (column.Form, []byte, error)
	// Value returns a column of the current row as the bare driver gives it.
	Value(i int) (driver.Value, error)
	// Values fills dest with all of them, and fails as the bare driver's Next does.
	Values(dest []driver.Value) error
	// Type returns the type of a column. If the driver names none, that of the current row's value counts.
	Type(i int) *column.Type

	Close() error
	// Tag returns the command tag once the rows are closed, or "" if there is none.
	Tag() string

	columnScanner
}

// An Opener starts a Session on a connection of the driver that it was registered for.
type Opener func(ctx context.Context, conn driver.Conn) (Session, error)

// The packages that define the connections of the drivers with a Session of their own.
const (
	PgxPackage = "github.com/jackc/pgx/v5/stdlib"
	PqPackage  = "github.com/lib/pq"
)

var openers = map[string]Opener{}

// Register is called from an init function.
func Register(driverPackage string, open Opener) { openers[driverPackage] = open }

// Open returns the Session for a connection. It refuses pgx and lib/pq unless their Opener is linked in,
// since their Go values alone would give a different text.
func Open(ctx context.Context, conn driver.Conn) (Session, error) {
	const missing = `pgtext: to wrap %s, add: import _ "github.com/pgtext/pgtext/%s"`
	switch path := packageOf(conn); {
	case openers[path] != nil:
		return openers[path](ctx, conn)
	case path == PgxPackage:
		return nil, fmt.Errorf(missing, "pgx", "pgxtext")
	case path == PqPackage:
		return nil, fmt.Errorf(missing, "lib/pq", "pqtext")
	case strings.HasPrefix(path, "github.com/jackc/pgx/"):
		return nil, fmt.Errorf("pgtext: cannot wrap %s: only %s is supported", path, PgxPackage)
	}
	return generic{conn}, nil
}

// IsMock reports whether the connection is go-sqlmock's.
func IsMock(conn driver.Conn) bool { return packageOf(conn) == "github.com/DATA-DOG/go-sqlmock" }

func packageOf(conn driver.Conn) string {
	t := reflect.TypeOf(conn)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// A Copier is a Session whose driver runs COPY FROM as a prepared statement: an Exec for each row,
// and one without arguments to finish.
type Copier interface {
	IsCopy(stmt driver.Stmt) bool
}
