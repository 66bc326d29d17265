package sqlscan

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyCodeHasParameters(t *testing.T) {
	const sql = `SELECT $1, '$2''$2', E'\'$2', '\', $3, "$2""", a$2, $$ $2 $$, $q$ $$ $2 $q$, /* /* $2 */ $2 */ $4 -- $2` + "\r$15"
	var numbers []int
	for token := range Tokens(sql) {
		if token.Kind == Param {
			numbers = append(numbers, token.Number())
		}
	}
	if !slices.Equal(numbers, []int{1, 3, 4, 15}) {
		t.Errorf("found %v", numbers)
	}
}

func TestBackslashesInPlainQuotes(t *testing.T) {
	for _, c := range []struct {
		sql         string
		backslashes bool
		want        int
	}{
		{`'a\', $1 --'`, false, 1}, {`'a\', $1 --'`, true, 0}, {`'a\'', $1`, true, 1},
		{"E'a'\n" + `'\'', $1`, false, 1}, {`E'a', '\', $1`, false, 1},
	} {
		got := 0
		for token := range TokensWith(c.sql, c.backslashes) {
			if token.Kind == Param {
				got++
			}
		}
		if got != c.want {
			t.Errorf("%s with backslashes %t has %d parameters, want %d", c.sql, c.backslashes, got, c.want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, sql := range []string{"", "$", "$a", "e'\\", "/*/", "u&'", `a"b'c\`, "\n\x01é"} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		var whole strings.Builder
		for token := range Tokens(sql) {
			whole.WriteString(token.Text)
		}
		if whole.String() != sql {
			t.Errorf("the tokens of %q add up to %q", sql, whole.String())
		}
		for _, quoted := range []string{QuoteLiteral(sql), QuoteName(sql)} {
			if tokens := slices.Collect(Tokens(quoted + ";")); len(tokens) != 2 || tokens[0].Text != quoted {
				t.Errorf("%s is not one token", quoted)
			}
		}
	})
}

func TestHasSeveralStatements(t *testing.T) {
	for sql, want := range map[string]bool{
		"": false, "; SELECT 1;; -- done": false, "SELECT ';', $$; 1$$": false, "SELECT 1; SELECT 2": true, ";SET a = 1;;TABLE t": true,
	} {
		if HasSeveralStatements(sql) != want {
			t.Errorf("%q: want %t", sql, want)
		}
	}
}
