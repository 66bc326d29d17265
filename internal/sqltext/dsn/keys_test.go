package dsn

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestKeys(t *testing.T) {
	for dsn, want := range map[string]string{
		"":                                     "map[]",
		`host = a sslmode='re\'q' host=b x=`:   "map[host:b sslmode:re'q x:]",
		"postgres:///db?ssl=true":              "map[dbname:db sslmode:require]",
		"database=db":                          "map[dbname:db]",
		"postgres://u:p?w@[::1]:1,b/db?a=%2Fx": "map[a:/x dbname:db host:::1,b password:p?w port:1, user:u]",
		"postgresql://[::1]?user=u":            "map[host:::1 user:u]",
	} {
		if got := fmt.Sprint(Keys(dsn)); got != want {
			t.Errorf("%q: got %s, want %s", dsn, got, want)
		}
	}
}

func TestAddedKeyIsNeverSwallowed(t *testing.T) {
	for _, dsn := range []string{
		"", "password=", "password=''", `password=a\`, "password=a= ",
		"postgres://u:a?b@h", "postgres://h/db?", "postgres://h/db?port=1&", "postgres://h?port=1",
	} {
		config, err := pgconn.ParseConfig(With(dsn, "application_name", `a '\&`))
		if err != nil {
			t.Errorf("%q: %v", dsn, err)
		} else if got := config.RuntimeParams["application_name"]; got != `a '\&` {
			t.Errorf("%q: the added value is %q", dsn, got)
		}
	}
}
