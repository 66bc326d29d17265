package conformance

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// expectHidden fails if the log shows the password hunter2 in any spelling, or marks nothing as hidden.
func (l *logbook) expectHidden(what string) {
	l.t.Helper()
	logged := l.buf.String()
	l.buf.Reset()
	spelling := "hunter2"
	for range 3 {
		if strings.Contains(logged, spelling) {
			l.t.Errorf("%s: the password is in %s", what, logged)
		}
		spelling = hex.EncodeToString([]byte(spelling))
	}
	if strings.Contains(logged, "0x68, 0x75") || strings.Contains(logged, "104 117") {
		l.t.Errorf("%s: the password's bytes are in %s", what, logged)
	}
	if !strings.Contains(logged, "{redacted}") {
		l.t.Errorf("%s: nothing is marked as hidden in %s", what, logged)
	}
}

var secretBytes = [][]byte{
	[]byte("host=db1 password=hunter2"),
	[]byte(`{"token": "hunter2"}`),
	[]byte("\x00\xff\x12postgres://app:hunter2@db1/shop\x00"), // as in a protocol buffer
	[]byte(`\x` + hex.EncodeToString([]byte("pwd=hunter2"))),
}

func TestSecretInAByteaArgument(t *testing.T) {
	eachLog(t, []pgtext.LogOption{pgtext.LogArgs(), pgtext.LogErrorMessages()}, func(t *testing.T, l *logbook, exec execFunc) {
		check(t, exec("CREATE TEMP TABLE t (b bytea); CREATE DOMAIN pg_temp.blob AS bytea"))
		l.take()
		for _, secret := range secretBytes {
			for query, arg := range map[string]any{
				"SELECT $1::bytea":            secret,
				"INSERT INTO t VALUES ($1)":   secret,
				"SELECT $1::pg_temp.blob":     secret,
				"SELECT $1::bytea AS valuer":  valued{secret, new(int)},
				"SELECT $1::bytea[]":          pq.ByteaArray{{1}, secret},
				"SELECT $1::text::t":          fmt.Sprintf(`("\\x%x")`, secret),
				"SELECT $1::bytea::text::int": secret, // the error quotes it
				"SELEC $1":                    secret,
			} {
				_ = exec(query, arg) // the last two fail
				l.expectHidden(query)
			}
			if l.driver != "pgtext-pq" { // database/sql refuses these for lib/pq
				check(t, exec("SELECT $1::bytea[]", [][]byte{nil, secret}))
				l.expectHidden("a slice")
				pgtest.Fails(t, exec("SELECT $1::point[]", [][][]byte{{secret}}), "failed to encode")
				l.expectHidden("pgx's error")
			}
			check(t, exec(fmt.Sprintf(`SELECT '\x%x'::bytea`, secret)))
			l.expectHidden("a literal")
		}

		check(t, exec("SELECT $1::bytea", []byte("host=db1")))
		pgtest.Equal(t, "a harmless bytea", l.last().Replay, `SELECT E'\\x686f73743d646231'::bytea;`)
	})
}

func TestSecretInAByteaInEveryExecMode(t *testing.T) {
	t.Parallel()
	for _, mode := range execModes {
		dsn := pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode)
		wrapped := openLogged(t, "pgtext-pgx", dsn, pgtext.LogArgs())
		conn, traced := openTraced(t, dsn, pgtext.LogArgs())
		for _, secret := range secretBytes {
			args := []any{secret, [][]byte{secret}}
			pgtest.Exec(t, wrapped, "SELECT $1::bytea, $2::bytea[]", args...)
			wrapped.expectHidden(mode)
			_, err := conn.Exec(ctx, "SELECT $1::bytea, $2::bytea[]", args...)
			check(t, err)
			traced.expectHidden(mode + " under the tracer")
		}
	}
}

func TestSecretInAByteaInLoggedRows(t *testing.T) {
	t.Parallel()
	for _, output := range []string{"hex", "escape"} {
		eachLogged(t, []string{"bytea_output=" + output}, []pgtext.LogOption{pgtext.LogRows(9)}, func(t *testing.T, l *logbook) {
			pgtest.Exec(t, l, "CREATE TABLE t (b bytea)")
			for _, secret := range secretBytes {
				pgtest.Exec(t, l, "INSERT INTO t VALUES ($1)", secret)
			}
			l.take()
			for _, value := range []string{"b", "ARRAY[b]", "ARRAY[[b]]", "t", "ARRAY[t]", "to_jsonb(t)", "b::text"} {
				query := "SELECT " + value + " FROM t"
				scanned(t, l, query)
				l.expectHidden("Scan of " + value)
				exported(t, l, query)
				l.expectHidden("export of " + value)
			}
		})
	}
}

func TestLoggedRowsDoNotRepeatSecretsAcrossBytea(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogRows(1)}, func(t *testing.T, l *logbook) {
		for value, arg := range map[string]any{
			"convert_to($1, 'UTF8')":        "hunter2",
			"ARRAY[convert_to($1, 'UTF8')]": "hunter2",
			"convert_from($1, 'UTF8')":      []byte("hunter2"),
			"coalesce($1, NULL::bytea)":     []byte("hunter2"),
			"unnest($1::bytea[])":           pq.ByteaArray{[]byte("hunter2"), {1}},
			"unnest($1::text[])":            pq.StringArray{"hunter2", "other"},
		} {
			scanned(t, l, "SELECT "+value+" WHERE 'token' > ''", arg)
			pgtest.Equal(t, value, string(l.last().FirstRows), `[["{redacted}"]]`)
		}
	})
}

func TestLogRedactIsAskedAboutAByteasBytes(t *testing.T) {
	card := []byte("4111111111111111")
	hideCards := pgtext.LogRedact(func(_ string, _ int, text string) bool { return bytes.Equal([]byte(text), card) })
	eachLog(t, []pgtext.LogOption{pgtext.LogArgs(), hideCards}, func(t *testing.T, l *logbook, exec execFunc) {
		check(t, exec("SELECT $1::bytea, $2::bytea[]", card, pq.ByteaArray{card}))
		pgtest.Equal(t, "replay", l.last().Replay, "SELECT {redacted}::bytea, {redacted}::bytea[];")
	})
}

func TestLogNotSecret(t *testing.T) {
	opts := []pgtext.LogOption{
		pgtext.LogArgs(), pgtext.LogErrorMessages(), pgtext.LogNotSecret("Secretary_ID"), pgtext.LogNotSecret("page_token"),
	}
	eachLog(t, opts, func(t *testing.T, l *logbook, exec execFunc) {
		check(t, exec("CREATE TEMP TABLE t (secretary_id int, page_token text, secretary_id_old text)"))
		for _, c := range []struct{ query, arg, want string }{
			{"UPDATE t SET secretary_id = $1, PAGE_TOKEN = 'a'", "7", "UPDATE t SET secretary_id = '7', PAGE_TOKEN = 'a';"},
			{"UPDATE t SET page_token = $1", "page_token=2", "UPDATE t SET page_token = 'page_token=2';"},
			{"UPDATE t SET page_token = $1", "password=x", "UPDATE t SET page_token = {redacted};"},
			{"UPDATE t SET secretary_id_old = $1", "7", "UPDATE t SET secretary_id_old = {redacted};"},
			{"SELECT secretary_id, $1::text AS password FROM t", "x", "SELECT secretary_id, {redacted}::text AS password FROM t;"},
		} {
			check(t, exec(c.query, c.arg))
			pgtest.Equal(t, c.query, l.last().Replay, c.want)
		}
		pgtest.Fails(t, exec("SELECT 1 / $1 AS secretary_id", 0), "division by zero")
		pgtest.Equal(t, "the error's text is shown", strings.Contains(l.last().Error, "division by zero"), true)
	})
}

func TestLogNotSecretShowsAColumn(t *testing.T) {
	t.Parallel()
	eachLogged(t, nil, []pgtext.LogOption{pgtext.LogRows(1), pgtext.LogNotSecret("secretary_id")}, func(t *testing.T, l *logbook) {
		scanned(t, l, `SELECT 1 AS "Secretary_Id", 2 AS secret`)
		pgtest.Equal(t, "rows", string(l.last().FirstRows), `[["1","{redacted}"]]`)
	})
}

// pgx's error for a value that it cannot encode prints the value as Go would.
func TestSecretInAStructOrAMap(t *testing.T) {
	t.Parallel()
	type account struct{ User, Password string }
	for _, mode := range execModes {
		dsn := pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode)
		l := openLogged(t, "pgtext-pgx", dsn, pgtext.LogArgs(), pgtext.LogErrorMessages())
		for _, arg := range []any{
			account{"app", "hunter2"},
			map[string][]string{"passwords": {"hunter2"}},
			map[string]any{"credentials": map[string]string{"value": "hunter2"}},
			map[string]string{"X-Api-Key": "hunter2"},
		} {
			for _, query := range []string{"SELECT $1::jsonb", "SELECT $1::point"} {
				_, _ = l.ExecContext(ctx, query, arg) // many of these fail
				if logged := l.buf.String(); logged == "" || strings.Contains(logged, "hunter2") {
					t.Errorf("%s: the log has %q", mode, logged)
				}
				l.buf.Reset()
			}
		}
	}
}

var redactHunter2 = pgtext.LogRedact(func(_ string, _ int, text string) bool { return text == "hunter2" })

// pgx does not always say which statement has failed, and the failure is then logged for the first.
func TestSecretOfAnotherStatementInABatch(t *testing.T) {
	t.Parallel()
	type unencodable struct{ Text string }
	for _, mode := range execModes {
		dsn := pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode)
		for query, option := range map[string]pgtext.LogOption{"SELECT $1::int AS password": nil, "SELECT $1::int": redactHunter2} {
			conn, l := openTraced(t, dsn, pgtext.LogErrorMessages(), option)
			var batch pgx.Batch
			batch.Queue("SELECT 1")
			batch.Queue(query, unencodable{"hunter2"})
			pgtest.Fails(t, conn.SendBatch(ctx, &batch).Close(), "hunter2")
			l.expectHidden(mode + ": " + query)
		}
	}
}

func TestLogRedactHidesTheErrorOfACopy(t *testing.T) {
	t.Parallel()
	conn, traced := openTraced(t, pgtest.ServerDSN(), pgtext.LogErrorMessages(), redactHunter2)
	_, err := conn.Exec(ctx, "CREATE TEMP TABLE t (n int)")
	check(t, err)
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"n"}, pgx.CopyFromRows([][]any{{"hunter2"}}))
	pgtest.Fails(t, err, "hunter2")
	traced.expectHidden("pgx's CopyFrom")

	l := openLogged(t, "pgtext-pq", pgtest.ServerDSN(), pgtext.LogErrorMessages(), redactHunter2)
	tx, err := l.BeginTx(ctx, nil)
	check(t, err)
	defer tx.Rollback()
	pgtest.Exec(t, tx, "CREATE TEMP TABLE t (n int)")
	stmt, err := tx.PrepareContext(ctx, "COPY t FROM STDIN")
	check(t, err)
	defer stmt.Close()
	_, err = stmt.ExecContext(ctx, "hunter2")
	check(t, err)
	_, err = stmt.ExecContext(ctx)
	pgtest.Fails(t, err, "hunter2")
	l.expectHidden("lib/pq's COPY")
}
