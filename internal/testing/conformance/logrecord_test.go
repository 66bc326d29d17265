package conformance

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// eachLogged runs a test on a logged database, for each driver and each mode.
func eachLogged(t *testing.T, settings []string, opts []pgtext.LogOption, test func(t *testing.T, l *logbook)) {
	eachDriver(t, func(t *testing.T, driver string) {
		for _, mode := range modes() {
			t.Run(mode.String(), func(t *testing.T) {
				test(t, openLogged(t, driver, pgtest.With(pgtest.DSN(t, settings...), "pgtext_mode="+mode.String()), opts...))
			})
		}
	})
}

// here returns the line that calls it, as a record's source gives it.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprint(file, ":", line)
}

func (r record) line() string { return fmt.Sprint(r.Source.File, ":", r.Source.Line) }

func TestRecordsPointAtTheApplication(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogBegin()}, func(t *testing.T, l *logbook) {
		at := func(line string) {
			t.Helper()
			records := l.take()
			if len(records) == 0 {
				t.Error("nothing was logged")
			}
			for _, r := range records {
				pgtest.Equal(t, r.SQL, r.line(), line)
			}
		}
		ran := func(_ any, err error) string { check(t, err); return "" }
		at(ran(l.ExecContext(ctx, "CREATE TABLE t AS SELECT generate_series(1, 100000) AS n")) + here())

		var rows *sql.Rows
		keep := func(r *sql.Rows, err error) string { rows = r; return ran(r, err) }
		line := keep(l.QueryContext(ctx, "SELECT 1")) + here()
		check(t, rows.Close())
		at(line)

		stmt, err := l.PrepareContext(ctx, "SELECT $1::int")
		check(t, err)
		defer stmt.Close()
		at(ran(nil, stmt.QueryRowContext(ctx, 1).Scan(new(int))) + here())
		at(ran(export.Query(ctx, io.Discard, l, export.Options{}, "SELECT 1")) + here())
		at(ran(export.Table(ctx, io.Discard, l.DB, export.Options{}, export.TableSpec{Name: "t", Jobs: 2})) + here())

		// The rollback of a cancelled transaction has no line of its own.
		cancelled, cancel := context.WithCancel(ctx)
		line = ran(l.BeginTx(cancelled, nil)) + here()
		at(line)
		cancel()
		pgtest.Eventually(t, "the rollback", func() bool { return l.Stats().InUse == 0 })
		at(line)
	})
}

func TestTransactionReplays(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogBegin(), pgtext.LogArgs()}, func(t *testing.T, l *logbook) {
		conn, other := pgtest.Conn(t, l.DB), pgtest.Conn(t, l.DB)
		pgtest.Exec(t, conn, "CREATE TABLE t (note text, level text DEFAULT current_setting('transaction_isolation'))")
		pid := pgtest.Value[int64](t, conn, "SELECT pg_backend_pid()")
		pgtest.Exec(t, other, "SELECT")
		before := l.take()
		if l.driver == "pgtext-pq" {
			pid = 0
		}
		pgtest.Equal(t, "pid", before[0].PID, pid)
		pgtest.Equal(t, "two connections have one ID", before[0].ConnID == before[2].ConnID, false)

		seen := map[int64]bool{0: true}
		run := func(opts *sql.TxOptions, body func(*sql.Tx)) (script string) {
			tx, err := conn.BeginTx(ctx, opts)
			check(t, err)
			body(tx)
			_ = tx.Commit() // the record has its error
			records := l.take()
			pgtest.Equal(t, "the transaction's ID is zero or old", seen[records[0].TxID], false)
			seen[records[0].TxID] = true
			for _, r := range records {
				pgtest.Equal(t, r.SQL+": IDs", [2]int64{r.ConnID, r.TxID}, [2]int64{before[0].ConnID, records[0].TxID})
				script += r.Replay + "\n"
			}
			return script
		}
		script := run(&sql.TxOptions{Isolation: sql.LevelSerializable}, func(tx *sql.Tx) { pgtest.Exec(t, tx, "INSERT INTO t VALUES ($1)", "it's") })
		pgtest.Same(t, "script", script, "BEGIN ISOLATION LEVEL SERIALIZABLE;\nINSERT INTO t VALUES ('it''s');\nCOMMIT;\n")
		oracle := pgtest.NewOracle(t, l.dsn)
		oracle.Run(script)
		pgtest.Same(t, "rows", oracle.CSV("TABLE t"), "it's,serializable\nit's,serializable\n")

		script = run(&sql.TxOptions{ReadOnly: true}, func(tx *sql.Tx) { _ = prepared(tx, "nonsense", nil) })
		pgtest.Same(t, "script of a failure", script, "BEGIN READ ONLY;\n{no replay};\nROLLBACK;\n")

		pgtest.Exec(t, conn, "SELECT")
		pgtest.Equal(t, "ID after the transaction", l.take()[0].TxID, 0)
	})
}

func TestLoggedRowsAreTheServersText(t *testing.T) {
	t.Parallel()
	const query = `SELECT g AS n, g = 1 AS first, NULL::text AS none, '' AS empty, 1e15::float8 AS big, 1.1::float4 AS small, 1.50 AS exact,
		date '2024-07-01' AS day, timestamptz '2024-07-01 12:00:00.25Z' AS at, timestamp 'infinity' AS never, decode('00ff', 'hex') AS blob,
		ARRAY[1, NULL] AS list, jsonb '{"a":1}' AS doc, interval '1 day' AS span FROM generate_series(1, 5) g`
	for _, execMode := range []string{"", "default_query_exec_mode=exec"} {
		eachLogged(t, []string{"timezone=Asia/Kolkata"}, []pgtext.LogOption{pgtext.LogRows(2)}, func(t *testing.T, l *logbook) {
			result := pgtest.NewOracle(t, l.dsn).ExecParams(ctx, query, nil, nil, nil, nil).Read()
			check(t, result.Err)
			if l.driver == "pgtext-pgx" {
				l = openLogged(t, l.driver, pgtest.With(l.fullDSN, execMode), pgtext.LogRows(2))
			}
			expect := func(what string, rows int) {
				t.Helper()
				want := make([][]*string, rows)
				for i := range want {
					for _, raw := range result.Rows[i] {
						var text *string
						if raw != nil {
							text = new(string(raw))
						}
						want[i] = append(want[i], text)
					}
				}
				wantJSON, _ := json.Marshal(want)
				records := l.take()
				r := records[len(records)-1]
				pgtest.Same(t, what, string(r.FirstRows), string(wantJSON))
				pgtest.Equal(t, what+": columns", strings.Join(r.Columns, " "), "n first none empty big small exact day at never blob list doc span")
			}
			read := func(db pgtest.Runner, count int) (values string) {
				rows, err := db.QueryContext(ctx, query)
				check(t, err)
				defer rows.Close()
				row, dests := make([]any, 14), make([]any, 14)
				for i := range row {
					dests[i] = &row[i]
				}
				for ; count > 0 && rows.Next(); count-- {
					check(t, rows.Scan(dests...))
					values += fmt.Sprintf("%#v\n", row)
				}
				return values
			}
			unlogged := pgtest.Open(t, l.driver, l.fullDSN)
			tx, err := l.BeginTx(ctx, nil) // the connection's first use, and pgtext may not ask for settings in it
			check(t, err)
			pgtest.Same(t, "Scan in a transaction", read(tx, 5), read(unlogged, 5))
			expect("in a transaction", 2)
			check(t, tx.Commit())
			for count := range 4 {
				pgtest.Same(t, "Scan", read(l, count), read(unlogged, count))
				expect(fmt.Sprint("after reading ", count), min(count, 2))
			}
			exported(t, l, query)
			expect("export", 2)
		})
	}
}

func TestLoggedRowsAreCutAndHidden(t *testing.T) {
	t.Parallel()
	opts := []pgtext.LogOption{
		pgtext.LogRows(1), pgtext.LogArgLimit(7),
		pgtext.LogRedactColumns(func(_, column string) bool { return column == "email" }),
		pgtext.LogRedact(func(_ string, _ int, text string) bool { return text == "4111111111111111" }),
	}
	eachLogged(t, nil, opts, func(t *testing.T, l *logbook) {
		pgtest.Exec(t, l, `CREATE TABLE t AS SELECT 'éééé' AS long, decode('01020304', 'hex') AS blob, 'x' AS "Password_Hash", 'x' AS email, 'pwd=x' AS note`)
		const query, want = "SELECT *, $1::text AS card FROM t",
			`[["ééé{cut from 8 bytes}","\\x01020{cut from 10 bytes}","{redacted}","{redacted}","{redacted}","{redacted}"]]`
		scanned(t, l, query, "4111111111111111")
		exported(t, l, query, "4111111111111111")
		records := l.take()
		pgtest.Same(t, "Scan", string(records[1].FirstRows), want)
		pgtest.Same(t, "export", string(records[2].FirstRows), want)
	})
}

func TestLoggedRowsDoNotRepeatSecrets(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogRows(1), pgtext.LogArgLimit(12)}, func(t *testing.T, l *logbook) {
		pgtest.Exec(t, l, "CREATE TABLE t AS SELECT 'app:hunter2hunter2@db' AS target")
		l.take()
		for query, args := range map[string][]any{
			"SELECT set_config('app.token', $1, true), 1":            {"hunter2"},
			"SELECT 'Bearer ' || $1, 1 AS n WHERE 'token' > ''":      {"hunter2hunter2"},
			"SELECT set_config('app.token', 'hunter''2', true), 1":   nil,
			"SELECT set_config('app.token', $q$hunter2$q$, true), 1": nil,
			"SELECT *, 1 FROM t": nil,
		} {
			scanned(t, l, query, args...)
			pgtest.Same(t, query, string(l.take()[0].FirstRows), `[["{redacted}","1"]]`)
		}
	})
}

func TestLoggedRowsKeepTheApplicationsFormats(t *testing.T) {
	t.Parallel()
	const query = "SELECT timestamptz '2024-07-01 12:00Z'"
	for _, c := range []struct {
		style, want string
		format      int16
	}{
		{"ISO", "2024-07-01 17:30:00+05:30", pgx.TextFormatCode},
		{"ISO", "2024-07-01 17:30:00+05:30", pgx.BinaryFormatCode},
		{"German", "01.07.2024 17:30:00 IST", pgx.BinaryFormatCode},
	} {
		l := openLogged(t, "pgtext-pgx", pgtest.DSN(t, "pgtext_mode=native", "timezone=Asia/Kolkata", "datestyle="+c.style), pgtext.LogRows(1))
		formats := pgx.QueryResultFormatsByOID{pgtype.TimestamptzOID: c.format}
		got, want := pgtest.Value[time.Time](t, l, query, formats), pgtest.Value[time.Time](t, pgtest.Open(t, "pgx", l.dsn), query, formats)
		pgtest.Equal(t, "time", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
		pgtest.Same(t, "rows", string(l.take()[0].FirstRows), `[["`+c.want+`"]]`)
	}
}

// pgx keeps its description of a FETCH when the cursor's name is reused, and in Native mode the log leaves it so.
func TestLoggedRowsOfACursor(t *testing.T) {
	t.Parallel()
	l := openLogged(t, "pgtext-pgx", pgtest.DSN(t, "pgtext_mode=native", "timezone=Asia/Kolkata"), pgtext.LogRows(1))
	fetchTwice := func(db *sql.DB) (results string) {
		conn := pgtest.Conn(t, db)
		for _, query := range []string{"SELECT timestamptz '2024-07-01 12:00Z'", "SELECT point(1, 2)"} {
			pgtest.Exec(t, conn, "CLOSE ALL; DECLARE c CURSOR WITH HOLD FOR "+query)
			var value any
			err := conn.QueryRowContext(ctx, "FETCH c").Scan(&value)
			results += fmt.Sprintf("%#v %v\n", value, err)
		}
		return results
	}
	pgtest.Same(t, "Scan", fetchTwice(l.DB), fetchTwice(pgtest.Open(t, "pgx", l.dsn)))
	pgtest.Same(t, "rows", string(l.take()[1].FirstRows), `[["2024-07-01 17:30:00+05:30"]]`)
}

func TestLoggedRowsInAnotherDateStyle(t *testing.T) {
	t.Parallel()
	l := openLogged(t, "pgtext-pgx", pgtest.DSN(t, "pgtext_mode=native", "timezone=Europe/Moscow", "datestyle=German"), pgtext.LogRows(1))
	// Moscow's clocks showed this time twice, so its text in this style cannot be read back.
	const query = "SELECT timestamptz '2014-10-25 22:30Z'"
	want := time.Date(2014, 10, 25, 22, 30, 0, 0, time.UTC)
	conn := pgtest.Conn(t, l.DB)
	pgtest.Exec(t, conn, "BEGIN") // pgtext may not check the zone's rules in a transaction
	pgtest.Equal(t, "time in a transaction", pgtest.Value[time.Time](t, conn, query).UTC(), want)
	pgtest.Exec(t, conn, "COMMIT")
	pgtest.Equal(t, "time", pgtest.Value[time.Time](t, conn, query).UTC(), want)
	records := l.take()
	pgtest.Same(t, "rows in a transaction", string(records[1].FirstRows), `[["25.10.2014 22:30:00 UTC"]]`)
	pgtest.Same(t, "rows", string(records[3].FirstRows), `[["26.10.2014 01:30:00 MSK"]]`)
}

func TestErrorsDoNotQuoteHiddenValues(t *testing.T) {
	t.Parallel()
	hide := pgtext.LogRedact(func(_ string, _ int, text string) bool { return strings.Contains(text, "hunter2") })
	for _, args := range []pgtext.LogOption{nil, pgtext.LogArgs()} {
		eachLogged(t, nil, []pgtext.LogOption{pgtext.LogErrorMessages(), hide, args}, func(t *testing.T, l *logbook) {
			for _, c := range []struct {
				query string
				args  []any
			}{
				{"SELECT $1::text::int", []any{"hunter2"}},
				{"SELECT upper($1)::int", []any{"hunter2"}},
				{"SELECT $1::int", []any{[]string{"hunter2"}}},
				{"SELECT $1::text::int", []any{"postgres://u:hunter2@h/d"}},
				{"SELECT 'hunter2'::int AS password", nil},
			} {
				_, err := l.ExecContext(ctx, c.query, c.args...)
				pgtest.Equal(t, c.query+" fails", err != nil, true)
				if log := l.buf.String(); strings.Contains(strings.ToLower(log), "hunter2") {
					t.Errorf("%s: the secret is in %s", c.query, log)
				}
				l.take()
			}
			for query, want := range map[string]string{"SELECT $1::text::int": `"plain"`, "SELECT $1 FROM missing": "does not exist"} {
				_, _ = l.ExecContext(ctx, query, "plain")
				if got := l.take()[0].Error; !strings.Contains(got, want) {
					t.Errorf("%s: the error is %q, and lacks %q", query, got, want)
				}
			}
		})
	}
}

func TestReplayWithBackslashEscapes(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		for _, c := range []struct{ setting, query string }{
			{"off", `SELECT 'a\'$1' || $1 || text'\\' || 'b'` + "\n" + `'\t'`},
			{"on", `SELECT 'a\' || $1 || '$1' || E'b'` + "\n" + `'\'$1'`},
		} {
			if c.setting == "off" && !pgtest.HasBackslashEscapes(t) {
				continue
			}
			dsn := pgtest.DSN(t)
			l := openLogged(t, driver, pgtest.With(dsn, "standard_conforming_strings="+c.setting), pgtext.LogArgs())
			want := pgtest.Value[string](t, l, c.query, `it's c:\d`)
			replay := l.take()[0].Replay
			for _, setting := range []string{c.setting, "on"} {
				oracle := pgtest.NewOracle(t, pgtest.With(dsn, "standard_conforming_strings="+setting))
				results, err := oracle.Exec(ctx, replay).ReadAll()
				if err != nil {
					t.Fatalf("%s: %v", replay, err)
				}
				pgtest.Equal(t, replay, string(results[0].Rows[0][0]), want)
			}
		}
	})
}

func TestArgumentsAreLoggedAsTheyWereSent(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogArgs()}, func(t *testing.T, l *logbook) {
		text, n, list, number := []byte("old"), 1, []string{"old"}, big.NewInt(1)
		doc := map[string]any{"a": &struct{ B []string }{list}}
		query, args, want := "SELECT $1::text, $2::int, $3::text", []any{text, &n, valued{text, new(int)}}, "'old' '1' 'old'"
		if l.driver == "pgtext-pgx" {
			query += ", $4::text[], $5::json, $6::numeric"
			args, want = append(args, list, doc, pgtype.Numeric{Int: number, Valid: true}), want+` '{old}' '{"a":{"B":["old"]}}' '1'`
		}
		rows, err := l.QueryContext(ctx, query, args...)
		check(t, err)
		copy(text, "new")
		n, list[0], doc["c"] = 2, "new", 2
		number.SetInt64(2)
		check(t, rows.Close())
		pgtest.Equal(t, "arguments", strings.Join(l.take()[0].Args, " "), want)
	})
}

// A counted list tells how often it is encoded.
type counted []int

var encodings int

func (counted) MarshalJSON() ([]byte, error) { encodings++; return []byte("1"), nil }

func TestDroppedRecordEncodesNothing(t *testing.T) {
	asked := 0
	count := pgtext.LogRedact(func(string, int, string) bool { asked++; return false })
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogArgs(), pgtext.LogSlowerThan(time.Hour), count}, func(t *testing.T, l *logbook) {
		const size = 4 << 20
		blob := bytes.Repeat([]byte{0xff}, size)
		allocated := func(db *sql.DB, arg any) int64 {
			pgtest.Exec(t, db, "SELECT 1")
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			pgtest.Value[int](t, db, "SELECT length($1::bytea)", arg)
			runtime.ReadMemStats(&after)
			return int64(after.TotalAlloc - before.TotalAlloc)
		}
		// The bytes are copied once, in case the application changes them. Their text would be twice as long.
		if extra := allocated(l.DB, blob) - allocated(pgtest.Open(t, l.driver, l.fullDSN), blob); extra > size*3/2 {
			t.Errorf("the log allocated %d bytes for an argument of %d", extra, size)
		}
		if l.driver == "pgtext-pgx" {
			encodings = 0
			pgtest.Value[string](t, l, "SELECT $1::json", counted{1})
			pgtest.Exec(t, l, "SELECT $1::json", counted{1})
			pgtest.Equal(t, "encodings for two statements", encodings, 2)
		}
		pgtest.Equal(t, "calls of LogRedact's function", asked, 0)
		pgtest.Equal(t, "records", len(l.take()), 0)
	})
}

// This test needs -race to fail.
func TestTagOfACancelledQuery(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		for _, cancelTx := range []bool{false, true} {
			db := pgtest.Open(t, driver, pgtest.DSN(t))
			cancelled, cancel := context.WithCancel(ctx)
			var runner pgtest.Runner = db
			queryCtx := cancelled
			if cancelTx {
				tx, err := db.BeginTx(cancelled, nil)
				check(t, err)
				runner, queryCtx = tx, ctx
			}
			var tag pgtext.Tag
			rows, err := runner.QueryContext(pgtext.CaptureTag(queryCtx, &tag), "SELECT generate_series(1, 3)")
			check(t, err)
			cancel()
			pgtest.Eventually(t, "the rows to be closed", func() bool { return tag.String() != "" || db.Stats().InUse == 0 })
			pgtest.Equal(t, "tag", tag.String(), "")
			pgtest.Fails(t, rows.Err(), "canceled")
		}
	})
}

func TestLevelsOfFailures(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogLevel(slog.LevelDebug), pgtext.LogErrorLevel(slog.LevelWarn)}, func(t *testing.T, l *logbook) {
		scanned(t, l, "SELECT 1")
		_, err := scanCSV(ctx, l, "SELECT 1 / (9000 - g) FROM generate_series(1, 9000) g") // it fails after some rows
		pgtest.Fails(t, err, "division by zero")
		records := l.take()
		pgtest.Equal(t, "records", len(records), 1)
		pgtest.Equal(t, "level and state", records[0].Level+" "+records[0].SQLState, "WARN 22012")
	})
}
