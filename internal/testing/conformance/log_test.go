package conformance

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/pqtext"
)

type record struct {
	SQL, Tag, SQLState, Error, Replay         string
	Rows                                      int64
	Duration                                  time.Duration
	Args, Columns                             []string
	Msg, Condition, Constraint, Table, Column string
	DriverDuration                            time.Duration `json:"driver_duration"`
	TxDuration                                time.Duration `json:"tx_duration"`
	Level                                     string
	Source                                    slog.Source
	ConnID                                    int64 `json:"conn_id"`
	TxID                                      int64 `json:"tx_id"`
	PID                                       int64
	FirstRows                                 json.RawMessage `json:"first_rows"`
}

// A logbook is a database and its log.
type logbook struct {
	*sql.DB
	t   *testing.T
	buf bytes.Buffer

	driver       string
	dsn, fullDSN string // without and with pgtext's own keys
}

func openLogged(t *testing.T, driver, name string, opts ...pgtext.LogOption) *logbook {
	open, l := pgxtext.Open, &logbook{t: t, driver: driver, fullDSN: name}
	l.dsn, _ = dsn.Split(name)
	if driver == "pgtext-pq" {
		open = pqtext.Open
	}
	db, err := open(name, pgtext.WithLogger(slog.New(slog.NewJSONHandler(&l.buf, &slog.HandlerOptions{AddSource: true})), opts...))
	check(t, err)
	l.DB = pgtest.Keep(t, db)
	return l
}

// take returns the records since the last call.
func (l *logbook) take() (records []record) {
	for decoder := json.NewDecoder(&l.buf); decoder.More(); {
		var r record
		check(l.t, decoder.Decode(&r))
		records = append(records, r)
	}
	return records
}

func (l *logbook) expect(want ...string) {
	l.t.Helper()
	var got []string
	for _, r := range l.take() {
		got = append(got, fmt.Sprintf("%s|%s|%d|%s|%s", r.SQL, r.Tag, r.Rows, r.SQLState, r.Error))
		pgtest.Equal(l.t, r.SQL+": has a duration", r.Duration > 0, true)
		pgtest.Equal(l.t, r.SQL+": args", len(r.Args), 0)
		pgtest.Equal(l.t, r.SQL+": replay", r.Replay, "")
	}
	pgtest.Same(l.t, "records", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestOneRecordForEachStatement(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		l := openLogged(t, driver, pgtest.DSN(t, "timezone=America/New_York"))
		pgtest.Exec(t, l, "CREATE TABLE t AS SELECT generate_series(1, 3) AS n")
		rows, err := l.QueryContext(ctx, "TABLE t")
		l.expect("CREATE TABLE t AS SELECT generate_series(1, 3) AS n|SELECT 3|3||")
		check(t, finish(rows, err))
		l.expect("TABLE t|SELECT 3|3||")

		_, err = l.ExecContext(ctx, "SELECT $1::text::int", "secret")
		pgtest.Fails(t, err, "secret")
		l.expect("SELECT $1::text::int||0|22P02|server error")

		for command, end := range map[string]func(*sql.Tx) error{"COMMIT": (*sql.Tx).Commit, "ROLLBACK": (*sql.Tx).Rollback} {
			tx, err := l.BeginTx(ctx, nil)
			check(t, err)
			check(t, prepared(tx, "UPDATE t SET n = $1", func(stmt *sql.Stmt) error { _, err := stmt.ExecContext(ctx, 1); return err }))
			check(t, end(tx))
			l.expect("UPDATE t SET n = $1|UPDATE 3|3||", command+"|"+command+"|0||")
		}

		pgtest.Same(t, "export", exported(t, l, "TABLE t"), "1\n1\n1\n")
		l.expect("TABLE t|SELECT 3|3||")
	})
}

// The server returns each literal's value, which shows that it reads the canary as part of one.
func TestDefaultLogShowsNoLiteral(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		for _, conforming := range []string{"on", "off"} {
			if conforming == "off" && !pgtest.HasBackslashEscapes(t) {
				continue
			}
			l := openLogged(t, driver, pgtest.With(pgtest.ServerDSN(), "standard_conforming_strings="+conforming))
			r, ran := rand.New(rand.NewPCG(16, 16)), 0
			for range 300 {
				var literals []string
				for range 1 + r.IntN(3) {
					quotes := oneOf(r, [2]string{"'", "'"}, [2]string{"E'", "'"}, [2]string{"N'", "'"}, [2]string{"U&'", "'"}, [2]string{"$q$", "$q$"})
					piece := func() string { return oneOf(r, "", "''", `\\`, `\'`, "'\n'", "' -- c\n'", "$$", "/*", "--", `"`, ", ") }
					literals = append(literals, quotes[0]+piece()+piece()+" canary "+piece()+oneOf(r, "", `\`)+quotes[1])
				}
				query := "SELECT concat(" + strings.Join(literals, ", ") + ")"
				var value string
				err := l.QueryRowContext(ctx, query).Scan(&value)
				if shown := l.take()[0].SQL; err == nil && strings.Count(value, "canary") == len(literals) {
					if ran++; strings.Contains(shown, "canary") || !strings.HasPrefix(shown, "SELECT concat(") {
						t.Errorf("%s is logged as %s", query, shown)
					}
				}
			}
			pgtest.Equal(t, "a fifth of the statements ran", ran > 60, true)
		}
	})
}

func TestCopyIsOneRecord(t *testing.T) {
	t.Parallel()
	l := openLogged(t, "pgtext-pq", pgtest.DSN(t))
	pgtest.Exec(t, l, "CREATE TABLE t (n int)")
	l.take()
	for last, want := range map[any]string{1000: "COPY 1000|1000||", "bad": "|1000|22P02|server error"} {
		tx, err := l.BeginTx(ctx, nil)
		check(t, err)
		var tag pgtext.Tag
		_ = prepared(tx, "COPY t FROM STDIN", func(stmt *sql.Stmt) error {
			for n := range 999 {
				_, err := stmt.ExecContext(ctx, n)
				check(t, err)
			}
			_, _ = stmt.ExecContext(ctx, last) // rows are buffered, so an error comes at the end
			_, err := stmt.ExecContext(pgtext.CaptureTag(ctx, &tag))
			return err
		})
		l.expect("COPY t FROM STDIN|" + want)
		pgtest.Equal(t, "tag", tag.String(), strings.Split(want, "|")[0])
		check(t, tx.Rollback())
		l.take()
	}
}

// A valued is an argument that is only known through its Valuer.
type valued struct {
	value driver.Value
	calls *int
}

func (v valued) Value() (driver.Value, error) { *v.calls++; return v.value, nil }

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(6) {
		text += oneOf(r, "a", "'", `"`, `\`, `\\`, `\x41`, "\n", "\r", "\t", "\x01", " ", ",", "{", "$1", "--", "/*", "é", "😀", "NULL", ":x")
	}
	return text
}

func randomTime(r *rand.Rand) time.Time {
	return time.Unix(anySize(r, 38), r.Int64N(1e9)).In(time.FixedZone("", oneOf(r, 0, 3600, -17762, 19800)))
}

// randomArgument returns a Go value and a type of parameter to send it to. Not every pair works on every driver.
func randomArgument(r *rand.Rand) (value any, sqlType string) {
	encoded, _ := json.Marshal(map[string]string{"k": randomText(r)})
	n := anySize(r, 64)
	switch r.IntN(15) {
	case 0:
		return n, oneOf(r, "int8", "numeric", "float8", "text", "jsonb")
	case 1:
		return randomFloat(r, 53, 200), oneOf(r, "float8", "float4", "numeric", "text")
	case 2:
		return float32(randomFloat(r, 24, 100)), oneOf(r, "float8", "float4", "numeric")
	case 3:
		return randomText(r), oneOf(r, "text", "varchar", "bytea", "name")
	case 4:
		return []byte(randomText(r)), oneOf(r, "bytea", "text")
	case 5:
		return randomBytes(r, r.IntN(9)), "bytea"
	case 6:
		return oneOf[any](r, encoded, json.RawMessage(encoded), string(encoded), map[string]any{"a": n}), oneOf(r, "json", "jsonb", "bytea")
	case 7:
		return randomTime(r), oneOf(r, "timestamptz", "timestamp", "date", "time", "text")
	case 8:
		return time.Duration(n), oneOf(r, "interval", "int8", "text")
	case 9:
		return oneOf[any](r, nil, []byte(nil), (*int)(nil), []string(nil), sql.NullInt64{}), oneOf(r, "text", "bytea", "int8", "jsonb")
	case 10:
		return []string{randomText(r), randomText(r)}, oneOf(r, "text[]", "jsonb")
	case 11:
		return oneOf[any](r, []int64{n, 1}, [][]int64{{n}, {2}}, []*int64{nil, &n}, []int64{}, []float64{math.NaN(), 1e23}), oneOf(r, "int8[]", "float8[]")
	case 12:
		return oneOf[any](r, []time.Time{randomTime(r)}, [][]byte{randomBytes(r, 3), nil}), oneOf(r, "timestamptz[]", "bytea[]")
	case 13:
		return oneOf[any](r, true, &n, sql.NullString{String: "t", Valid: true}, uint64(n)), oneOf(r, "bool", "numeric", "text")
	}
	i := r.IntN(5)
	return []any{
		netip.MustParseAddr("10.0.0.1"), [16]byte(randomBytes(r, 16)), pgtype.Point{P: pgtype.Vec2{X: 0.1, Y: 1e23}, Valid: true},
		pgtype.Interval{Months: -14, Days: 3, Microseconds: n >> 20, Valid: true},
		pgtype.Range[int64]{Lower: n, LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true},
	}[i], []string{"inet", "uuid", "point", "interval", "int8range"}[i]
}

func TestReplayDoesTheSame(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	for _, way := range [][2]string{
		{"pgtext-pgx", ""}, {"pgtext-pgx", "default_query_exec_mode=exec"}, {"pgtext-pgx", "default_query_exec_mode=simple_protocol"}, {"pgtext-pq", ""},
	} {
		t.Run(way[0]+" "+way[1], func(t *testing.T) {
			t.Parallel()
			// These settings change how the server reads literals.
			dsn := pgtest.DSN(t, "timezone=America/New_York", "IntervalStyle=sql_standard")
			oracle := pgtest.NewOracle(t, dsn)
			l, unlogged := openLogged(t, way[0], pgtest.With(dsn, way[1]), pgtext.LogArgs()), pgtest.Open(t, way[0], dsn, way[1])
			r := rand.New(rand.NewPCG(4, 4))
			replayed := 0
			for i := range 3000 {
				value, sqlType := randomArgument(r)
				calls := 0
				if driver.IsValue(value) && i%3 == 0 {
					value = valued{value, &calls}
				}
				// The second form gives the type without a cast beside the parameter.
				query := fmt.Sprintf(oneOf(r, "SELECT $1::%s, '$1' -- $1", "SELECT coalesce($1, NULL::%s), $$ $1 $$;"), sqlType)
				what := fmt.Sprintf("%s with %#v", query, value)

				var want, got, other sql.NullString
				wantErr := unlogged.QueryRowContext(ctx, query, value).Scan(&want, &other)
				unloggedCalls := calls
				err := l.QueryRowContext(ctx, query, value).Scan(&got, &other)
				switch {
				case (err == nil) != (wantErr == nil):
					t.Fatalf("%s: the error is %v, but %v without the log", what, err, wantErr)
				case got != want:
					t.Fatalf("%s: the value is %v, but %v without the log", what, got, want)
				case calls > 2*unloggedCalls:
					t.Fatalf("%s: the Valuer had %d calls, but %d without the log", what, calls-unloggedCalls, unloggedCalls)
				}
				records := l.take()
				if err != nil {
					continue
				}
				arg, isBytea := records[0].Args[0], sqlType == "bytea"
				if strings.HasSuffix(arg, "/* if $1 is a bytea */") && !isBytea || strings.HasSuffix(arg, "/* unless $1 is a bytea */") && isBytea {
					continue // marked as not for this type
				}
				results, err := oracle.Exec(ctx, records[0].Replay).ReadAll()
				if err != nil {
					t.Fatalf("%s: %s: %v", what, records[0].Replay, err)
				}
				raw := results[0].Rows[0][0]
				if isBytea && got.Valid {
					got.String = fmt.Sprintf(`\x%x`, got.String)
				}
				if (raw != nil) != got.Valid || string(raw) != got.String {
					t.Fatalf("%s gave %v, but %s gives %#v", what, got, records[0].Replay, raw)
				}
				pgtest.Equal(t, records[0].Replay+": the quoted $1", string(results[0].Rows[0][1]), other.String)
				replayed++
			}
			if replayed < 1500 {
				t.Errorf("only %d statements were replayed", replayed)
			}
		})
	}
}

func TestReplayText(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	l, oracle := openLogged(t, "pgtext-pgx", dsn, pgtext.LogArgs()), pgtest.NewOracle(t, dsn)
	for _, c := range []struct {
		query string
		args  []any
		want  string
	}{
		{"SELECT $1::interval, $2::int8", []any{90 * time.Second, 90 * time.Second}, "SELECT '00:01:30'::interval, '90000000000'::int8;"},
		{"SELECT $1::jsonb, $2::bytea", []any{[]byte("{}"), []byte("{}")}, `SELECT '{}'::jsonb, E'\\x7b7d'::bytea;`},
		{"SELECT $1::timestamptz", []any{time.Unix(0, 1999).UTC()}, "SELECT '1970-01-01 00:00:00.000001+00'::timestamptz;"},
		{"SELECT $1::int + 1, $1 -- twice", []any{5}, `SELECT ('5'::"int4")::int + 1, ('5'::"int4"); -- twice`},
		{"SELECT $1::interval day", []any{"3"}, `SELECT ('3'::"interval")::interval day;`},
		{"SELECT 1 ORDER BY 1, $1", []any{"a"}, `SELECT 1 ORDER BY 1, ('a'::"text");`},
		{"SELECT $1::date, $1", []any{pgx.QueryExecModeExec, "epoch"}, "SELECT 'epoch' /* if all uses of $1 have one type */::date, 'epoch' /* if all uses of $1 have one type */;"},
		{"SELECT $1::int8[]", []any{[]valued{{int64(1), new(int)}, {nil, new(int)}}}, "SELECT '{1,NULL}'::int8[];"},
		{"SELECT $1::interval[]", []any{[]pgtype.Interval{{Days: -1, Microseconds: 1e6, Valid: true}, {}}}, `SELECT '{"-1 days +00:00:01",NULL}'::interval[];`},
		{
			"SELECT $1::tstzrange",
			[]any{pgtype.Range[time.Time]{Lower: time.Unix(0, 0), LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true}},
			`SELECT '["1970-01-01 00:00:00+00",)'::tstzrange;`,
		},
		{"SELECT 1 ORDER BY $1", []any{"a"}, `SELECT 1 ORDER BY ('a'::"text");`},
		{"SELECT (ARRAY[1])[$1:$2]", []any{1, 2}, "SELECT (ARRAY[1])['1': '2'];"},
		{"SELECT @a::text, @b::int", []any{pgx.NamedArgs{"a": "it's", "b": nil}}, "SELECT 'it''s'::text, NULL::int;"},
	} {
		pgtest.Exec(t, l, c.query, c.args...)
		pgtest.Equal(t, c.query, l.take()[0].Replay, c.want)
		oracle.Run(c.want)
	}
}

// In exec mode pgx still uses the types of a statement that happens to be prepared, which the log cannot know.
func TestLogDoesNotChooseWhatIsSent(t *testing.T) {
	t.Parallel()
	conn := pgtest.Conn(t, openLogged(t, "pgtext-pgx", pgtest.DSN(t, "default_query_exec_mode=exec"), pgtext.LogArgs()).DB)
	calls := 0
	check(t, prepared(conn, "SELECT $1::text", func(*sql.Stmt) error {
		pgtest.Equal(t, "value", pgtest.Value[string](t, conn, "SELECT $1::text", valued{[]byte("hi"), &calls}), "hi")
		return nil
	}))
	pgtest.Equal(t, "calls", calls, 1)
}

func TestValuersAreCalledOnceUnlessDeeplyNested(t *testing.T) {
	t.Parallel()
	l := openLogged(t, "pgtext-pgx", pgtest.DSN(t), pgtext.LogArgs())
	var flat, mixed, deep int
	pgtest.Exec(t, l, "SELECT $1::int8[], $2::int8[], $3::int8[]",
		[]valued{{int64(1), &flat}}, []any{valued{int64(2), &mixed}, nil}, [][]valued{{{int64(3), &deep}}})
	pgtest.Equal(t, "calls and arguments", fmt.Sprint(flat, mixed, deep, l.take()[0].Args), "1 1 2 ['{1}' '{2,NULL}' '{{3}}']")
}
