package dsn

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var splits = []struct{ dsn, rest, settings string }{
	{"", "", "[]"},
	{"sqlmock_db_0", "sqlmock_db_0", "[]"},
	{"pgtext_db", "pgtext_db", "[]"},
	{"pgtext_mode=auto", "", "[{pgtext_mode auto}]"},
	{"pgtext_mode=auto host=h", "host=h", "[{pgtext_mode auto}]"},
	{"host=h pgtext_mode = 'na\\tive'port=5 pgtext_values=bytes", "host=h port=5", "[{pgtext_mode native} {pgtext_values bytes}]"},
	{`password='a pgtext_mode=x \' b' dbname=pgtext_x`, `password='a pgtext_mode=x \' b' dbname=pgtext_x`, "[]"},
	{`password=a\ pgtext_mode=x`, `password=a\ pgtext_mode=x`, "[]"},
	{"password='open pgtext_mode=x", "password='open pgtext_mode=x", "[]"},
	{"postgres://h/pgtext_db", "postgres://h/pgtext_db", "[]"},
	{"postgres://h/db?pgtext_mode=text", "postgres://h/db", "[{pgtext_mode text}]"},
	{"postgres://u:p%3F@h,g/db?a=1%202&pgtext%5Fmode=%61uto&b=+", "postgres://u:p%3F@h,g/db?a=1%202&b=+", "[{pgtext_mode auto}]"},
	{"postgres://u:p?pgtext_x=y@h/db?pgtext_mode=text", "postgres://u:p?pgtext_x=y@h/db", "[{pgtext_mode text}]"},
	{"postgresql://?pgtext_mode=text&user=a@b", "postgresql://?user=a@b", "[{pgtext_mode text}]"},
}

func TestSplit(t *testing.T) {
	for _, c := range splits {
		if rest, settings := Split(c.dsn); rest != c.rest || fmt.Sprint(settings) != c.settings {
			t.Errorf("Split(%q) = %q, %v; want %q, %s", c.dsn, rest, settings, c.rest, c.settings)
		}
	}
}

// pgx takes our keys for run-time parameters, so its reading of the whole string is the reference.
func FuzzSplit(f *testing.F) {
	for _, c := range splits {
		f.Add(c.dsn)
	}
	f.Fuzz(func(t *testing.T, dsn string) {
		rest, settings := Split(dsn)
		if len(settings) == 0 && rest != dsn {
			t.Fatalf("%q became %q", dsn, rest)
		}
		// Other keys make pgx read files, and pgx and lib/pq disagree about an @ in a URL's query.
		if strings.Contains(dsn, "ssl") || strings.Contains(dsn, "file") || strings.Contains(dsn, "://") {
			return
		}
		whole, err := pgconn.ParseConfig(dsn)
		if err != nil {
			return
		}
		left, err := pgconn.ParseConfig(rest)
		if err != nil {
			t.Fatalf("%q became %q: %v", dsn, rest, err)
		}
		maps.DeleteFunc(whole.RuntimeParams, func(key, _ string) bool { return strings.HasPrefix(key, Prefix) })
		if left.Host != whole.Host || left.Password != whole.Password || !maps.Equal(left.RuntimeParams, whole.RuntimeParams) {
			t.Errorf("%q became %q", dsn, rest)
		}
	})
}
