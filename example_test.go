package pgtext_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/mocktext"
)

// These examples run over sqlmock, so that they need no server. Those of pgxtext and pqtext use a real one.

func ExampleWrap() {
	name := fmt.Sprint("example ", mocks.Add(1)) // each name can be registered only once
	bare, mock, err := sqlmock.NewWithDSN(name)
	if err != nil {
		log.Fatal(err)
	}
	defer bare.Close()
	sql.Register(name, pgtext.Wrap(bare.Driver()))
	db, err := sql.Open(name, name)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"at", "paid"}).AddRow(time.Unix(0, 0).UTC(), true))
	var at, paid string
	err = db.QueryRowContext(context.Background(), "SELECT at, paid FROM orders").Scan(&at, &paid)
	fmt.Println(at, paid, err)
	// Output: 1970-01-01 00:00:00+00 t <nil>
}

// nameConnector stands for a driver's connector, such as that of stdlib.GetConnector or pq.NewConnector.
type nameConnector struct {
	driver driver.Driver
	name   string
}

func (c nameConnector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }
func (c nameConnector) Driver() driver.Driver                        { return c.driver }

func ExampleWrapConnector() {
	name := fmt.Sprint("example ", mocks.Add(1))
	bare, mock, err := sqlmock.NewWithDSN(name)
	if err != nil {
		log.Fatal(err)
	}
	defer bare.Close()
	db := sql.OpenDB(pgtext.WrapConnector(nameConnector{bare.Driver(), name}))
	defer db.Close()

	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"total"}).AddRow(1e15))
	printFirst(context.Background(), db, "SELECT total FROM orders")
	// Output: string 1e+15
}

func ExampleUnwrap() {
	db, _ := openMock()
	defer db.Close()
	conn, err := db.Conn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	err = conn.Raw(func(driverConn any) error {
		fmt.Printf("%T\n", pgtext.Unwrap(driverConn)) // over pgx, a *stdlib.Conn
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: *sqlmock.sqlmock
}

// openMock stands for pgxtext.Open(dsn, opts...).
func openMock(opts ...pgtext.Option) (*sql.DB, sqlmock.Sqlmock) {
	db, mock, err := mocktext.New(opts...)
	if err != nil {
		log.Fatal(err)
	}
	return db, mock
}

// printFirst prints the Go type and the value of a query's only column.
func printFirst(ctx context.Context, db *sql.DB, query string) {
	var value any
	if err := db.QueryRowContext(ctx, query).Scan(&value); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%T %v\n", value, value)
}

func ExampleWithMode() {
	for _, mode := range []pgtext.Mode{pgtext.Text, pgtext.Native} {
		db, mock := openMock(pgtext.WithMode(mode))
		defer db.Close()
		mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"paid"}).AddRow(true))
		printFirst(context.Background(), db, "SELECT paid FROM orders")
	}
	// Output:
	// string t
	// bool true
}

func ExampleContextWithMode() {
	db, mock := openMock(pgtext.WithMode(pgtext.Native))
	defer db.Close()
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"paid"}).AddRow(true))

	asText := pgtext.ContextWithMode(context.Background(), pgtext.Text)
	printFirst(asText, db, "SELECT paid FROM orders")
	// Output: string t
}

func ExampleWithByteValues() {
	db, mock := openMock(pgtext.WithByteValues())
	defer db.Close()
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"paid"}).AddRow(true))

	printFirst(context.Background(), db, "SELECT paid FROM orders")
	// Output: []uint8 [116]
}

func ExampleWithTextFor() {
	db, mock := openMock(pgtext.WithTextFor(pgtext.Times | pgtext.Integers))
	defer db.Close()
	mock.ExpectQuery("SELECT").WillReturnRows(sqlmock.NewRows([]string{"at", "paid"}).AddRow(time.Unix(0, 0).UTC(), true))

	var at, paid string
	err := db.QueryRowContext(context.Background(), "SELECT at, paid FROM orders").Scan(&at, &paid)
	fmt.Println(at, paid, err)
	// Output: 1970-01-01 00:00:00+00 true <nil>
}

// steadyLogger prints records without the attributes that differ from run to run.
func steadyLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{Level: level, ReplaceAttr: steady}))
}

func ExampleWithLogger() {
	db, mock := openMock(pgtext.WithLogger(steadyLogger(slog.LevelInfo), pgtext.LogArgs()))
	defer db.Close()
	mock.ExpectExec("DELETE").WillReturnResult(sqlmock.NewResult(0, 1))

	if _, err := db.ExecContext(context.Background(), "DELETE FROM orders WHERE id = $1", 7); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level=INFO msg=statement sql="DELETE FROM orders WHERE id = $1" rows=1 args=['7'] replay="DELETE FROM orders WHERE id = '7';"
}

// A handler at Warn shows only the statements that fail or are slow.
func ExampleLogErrorLevel() {
	db, mock := openMock(pgtext.WithLogger(steadyLogger(slog.LevelWarn),
		pgtext.LogErrorLevel(slog.LevelError), pgtext.LogSlowLevel(time.Minute, slog.LevelWarn)))
	defer db.Close()
	mock.ExpectExec("ANALYZE").WillReturnResult(sqlmock.NewResult(0, 0))
	mock.ExpectExec("VACUUM").WillReturnError(context.DeadlineExceeded)

	_, _ = db.ExecContext(context.Background(), "ANALYZE")
	_, _ = db.ExecContext(context.Background(), "VACUUM")
	// Output: level=ERROR msg=statement sql=VACUUM rows=0 error="context deadline exceeded"
}

func ExampleLogRows() {
	isEmail := func(_, column string) bool { return column == "email" }
	db, mock := openMock(pgtext.WithLogger(steadyLogger(slog.LevelInfo), pgtext.LogRows(5), pgtext.LogRedactColumns(isEmail)))
	defer db.Close()
	mock.ExpectQuery("TABLE").WillReturnRows(sqlmock.NewRows([]string{"id", "note", "email"}).AddRow(1, nil, "a@example.com"))

	var id, note, email any
	if err := db.QueryRowContext(context.Background(), "TABLE users").Scan(&id, &note, &email); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level=INFO msg=statement sql="TABLE users" rows=1 columns="[id note email]" first_rows="('1', NULL, '{redacted}')"
}

func ExampleLogRedact() {
	isCard := func(_ string, _ int, text string) bool { return len(text) == 16 }
	db, mock := openMock(pgtext.WithLogger(steadyLogger(slog.LevelInfo), pgtext.LogArgs(), pgtext.LogRedact(isCard)))
	defer db.Close()
	mock.ExpectExec("CALL").WillReturnResult(sqlmock.NewResult(0, 0))

	if _, err := db.ExecContext(context.Background(), "CALL pay($1, $2)", 7, "4111111111111111"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level=INFO msg=statement sql="CALL pay($1, $2)" rows=0 args="['7' {redacted}]" replay="CALL pay('7', {redacted});"
}

func ExampleLogBegin() {
	db, mock := openMock(pgtext.WithLogger(steadyLogger(slog.LevelInfo), pgtext.LogArgs(), pgtext.LogBegin()))
	defer db.Close()
	mock.ExpectBegin()
	mock.ExpectCommit()

	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		log.Fatal(err)
	}
	if err := tx.Commit(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level=INFO msg=statement sql="BEGIN ISOLATION LEVEL SERIALIZABLE" rows=0 replay="BEGIN ISOLATION LEVEL SERIALIZABLE;"
	// level=INFO msg=statement sql=COMMIT rows=0 replay=COMMIT;
}

func ExampleCaptureTag() {
	db, mock := openMock()
	defer db.Close()
	mock.ExpectExec("INSERT").WillReturnResult(mocktext.NewResult("INSERT 0 5"))

	var tag pgtext.Tag
	if _, err := db.ExecContext(pgtext.CaptureTag(context.Background(), &tag), "INSERT INTO archive TABLE orders"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tag.Command(), tag.RowsAffected())
	// Output: INSERT 5
}
