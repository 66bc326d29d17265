package secret

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	for message, want := range map[string]string{
		`role "u;Pwd=x y" does not exist`:                        `role "u;Pwd=***" does not exist`,
		"to `user=u;Pwd=a\"b db=`: role \"u;Pwd=a\"b\" is wrong": "to `user=u;Pwd=***`: role \"u;Pwd=***\" is wrong",
		"to `user=u;Pwd=a`b db=`: role \"u;Pwd=a`b\" is wrong":   "to `user=u;Pwd=***\" is wrong",
		`unknown shorthand flag: 'W' in -Wx`:                     `unknown shorthand flag: 'W' in -W***`,
		`-W!x`:                                                   `-W***`,
		`bad "a" sslpassword = "x" y`:                            `bad "a" sslpassword =***`,
		`h/d?password%3Dx`:                                       `h/d?password%3D***`,
		`command "postgres://u@corp:x@h/d" is unknown`:           `command "postgres://u@corp:***" is unknown`,
		`postgresql+psycopg://u:x/y z@h/d`:                       `postgresql+psycopg://u:***`,
		`database "postgres://someone:12" does not exist`:        `database "postgres://someone:***" does not exist`,
		`database "mysql://someone:xy" does not exist`:           `database "mysql://someone:***" does not exist`,
		`https://x@h/d`:                                          `https://***`,
		`u:x@h/d`:                                                `u:***`,
		`{"user": "u", "api_key": "x"}`:                          `{"user": "u", "api_key": "***"}`,
		`bad integer: "\x7077643d78" here`:                       `bad integer: "\x***" here`,
		`{"\\x00","\\xFF7077643D78FF"} is no integer`:            `{"\\x00","\\x***`,
		`{"passwords": ["x"]}`:                                   `{"passwords": [***`,
		`{"credentials":{"v":"x"}}`:                              `{"credentials":{***`,
		`{"X-Api-Key": "x"}`:                                     `{"X-Api-Key": "***`,
		`{"password-hash": "x"}`:                                 `{"password-hash": "***`,
		`db.Config{Password:"x"}`:                                `db.Config{Password:"***`,
		`T{Token:[]uint8{0x78}}`:                                 `T{Token:[***`,
		`T{Pwd:sql.Null[int]{V:1}}`:                              `T{Pwd:sql.Null[***`,
		`alter role r password'x'`:                               `alter role r password***`,
	} {
		if got := Hide(message); got != want {
			t.Errorf("Hide(%s) = %s, want %s", message, got, want)
		}
		if !In(message) {
			t.Errorf("In(%s) = false", message)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"", `password authentication failed for user "u"`, `column "password": invalid byte`, "must start with postgres:// or postgresql://",
		"https://example.com:8080/a?b=c", "https://example.com/@name", `{"email":"a@example.com"}`, "12:30:00 a@example.com",
		`{"has_password":true}`, `{"max_tokens": [1]}`, "password::text[]", `lookup "token-db:5432"`, `bad token: "x"`,
		"-W is not supported", "North-West", "passenger=1 bypass=2", "SELECT a::jsonb@>b", `\x`, `\x7`, `\x68656c6c6f`, `c:\xyz`,
	} {
		if got := Hide(text); got != text || In(text) {
			t.Errorf("%s: Hide gives %s, and In gives %t", text, got, In(text))
		}
	}
}

func TestStatements(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 'a', 1 -- b":                                      "SELECT 'a', 1 -- b",
		"ALTER ROLE a Password /* new */ E'x'\n'x' LOGIN":         "ALTER ROLE a Password /* new */ ?\n? LOGIN",
		"INSERT INTO u (name, pw) VALUES ('a', 'x')":              "INSERT INTO u (name, pw) VALUES (?, ?)",
		"DO $$begin alter role r password'x';end$$":               "DO ?",
		"SELECT format('alter role r password %L', 'x')":          "SELECT format(?, ?)",
		"SELECT dblink('postgres://u@corp:x@h/d')":                "SELECT dblink(?)",
		`ALTER ROLE a PASSWORD 'x\' x'`:                           "ALTER ROLE a PASSWORD ?",
		`SELECT 'a\'', f(password => 'x x')`:                      "SELECT ?",
		`ALTER ROLE a PASSWORD 'x'x'`:                             "ALTER ROLE a PASSWORD ?",
		`ALTER ROLE a PASSWORD "x"`:                               "ALTER ROLE a PASSWORD ?",
		"UPDATE u SET password = 1234 WHERE id = 1 -- pwd=x\n;":   "UPDATE u SET password = ? WHERE id = 1 /* ? */\n;",
		`SELECT dblink("host=h password=x")`:                      "SELECT dblink(?",
		`UPDATE u SET "password" = "new"."password" WHERE a = $1`: `UPDATE u SET "password" = "new"."password" WHERE a = $1`,
	} {
		got := sql
		if new(Rules).Sensitive(sql) {
			got = strings.ReplaceAll(new(Rules).HideLiterals(sql), Mark, "?")
		}
		if got != want {
			t.Errorf("%s became %s, want %s", sql, got, want)
		}
	}
}

func TestWhichStatementsAreSensitive(t *testing.T) {
	for want, statements := range map[bool][]string{
		false: {
			"total_tokens", "max_tokens", "prompt_tokens", "completion_tokens", "input_tokens", "output_tokens", "num_tokens",
			"tokens_count", "tokens_used", "tokens_in", "tokens_total", `"totalTokens"`, `"MaxOutputTokens"`, "TOTAL_TOKENS", "totaltokens",
			"usage_total_tokens", "refresh_tokens_count", "u.input_tokens + u.output_tokens", `'{"max_tokens": "5"}'`,
			"-- name: GetUserByToken :one\n$1", "$1 -- name: ResetPassword :exec", "/* the token's owner */ $1", "1 -- by token\n= $1",
			"$1 /*traceparent='00-5bd66ef5095369c7b0d1f8f4bd33716a-c532cb4098ac3dd2-01',tracestate='congo%3Dt61rcWkgMzE'*/",
			"$1 /*action='reset_password',route='%2Foauth%2Ftoken'*/", "$1 /*controller:tokens,action:create*/",
		},
		true: {
			"tokens", "token", "refresh_tokens", "credentials", "passwordhash", "account_tokens", "admin_tokens", "used_tokens",
			"max_refresh_tokens", "access_tokens_in", "total_token", "count(tokens)", "total, tokens", "total_tokens, token",
			"total_tokens_secret", "max_tokens_tokens", `"refreshTokens"`, `"AccountTokens"`, "ACCOUNT_TOKENS", "accounttokens",
			"1 -- password=x", "1 /* password 'x' */", "1 /*token='x'*/", "1 -- token: x", "1 -- postgres://u:x@h/d",
			"'-- token'", "$$ /* token */ $$", `'a\' -- ', token`, "-- a comment\ntoken",
		},
	} {
		for _, sql := range statements {
			if got := new(Rules).Sensitive("SELECT " + sql); got != want {
				t.Errorf("Sensitive(%q) = %t", sql, got)
			}
		}
	}
}

func TestLiteralsAreHiddenInEverySpelling(t *testing.T) {
	for sql, want := range map[string]string{
		"":                            "",
		"SELECT 1, \"a\", $1 -- it's": "SELECT 1, \"a\", $1 -- it's",
		`f('x''x', E'x\'x', U&'\0078' UESCAPE '!')`: `f(?, ?, ? UESCAPE ?)`,
		"f(B'1', x'1f', N'x', date'x', '')":         "f(B?, x?, N?, date?, ?)",
		"f($$x'$$, $a$ $$ x $a$, 1$$x$$, a$$)":      "f(?, ?, 1?, a$$)",
		"f(E'x' -- on\n'\\'x', 1)":                  "f(? -- on\n?, 1)",
		`a LIKE 'x\\' ESCAPE '\' AND b = 'x'`:       "a LIKE ? ESCAPE ? AND b = ?",
		`f(1, 'x\', ', x', 2)`:                      "f(1, ?",
		"f(1, 'x":                                   "f(1, ?",
		"f(1, $a$x$b$":                              "f(1, ?",
		"f(1, 'x, '+x', 2)":                         "f(1, ?",
		`f(1, "a, 'x', "b")`:                        "f(1, ?",
		"f(1 /* a, 'x')":                            "f(1 ?",
	} {
		if got := strings.ReplaceAll(new(Rules).HideLiterals(sql), Mark, "?"); got != want {
			t.Errorf("%s became %s, want %s", sql, got, want)
		}
	}
}

// A search that started again for each piece would not finish on these.
func TestLongTexts(t *testing.T) {
	for _, piece := range []string{"a:", "a://", ` "pwd=`, "a ", `a\`, "-W", `\x5c78`} {
		text := strings.Repeat(piece, 1<<18) + ` @ pwd=x"`
		if strings.Contains(Hide(text), "=x") {
			t.Errorf("the secret after many of %q is not hidden", piece)
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add("role ", "a\"b")
	f.Add("`a://b:c@d` -W", "`")
	f.Fuzz(func(t *testing.T, prefix, password string) {
		const canary = "\x00canary\x00"
		if strings.Contains(prefix, "\x00") {
			return
		}
		if got := Hide(prefix + ` "password=` + password + canary + `" is wrong`); strings.Contains(got, canary) {
			t.Errorf("the password is in %q", got)
		}
	})
}

func TestHarmlessNames(t *testing.T) {
	var rules Rules
	rules.Allow("secretary_id", "Secret Santa", "e", "")
	for sql, want := range map[string]bool{
		"UPDATE t SET secretary_id = $1":               false,
		`SELECT t.SECRETARY_ID, "secret santa" = 'x'`:  false,
		`SELECT '{"secretary_id": "7"}'`:               false,
		"SELECT secretary_id, password":                true,
		"SELECT secretary_id2":                         true,
		"SELECT old_secretary_id":                      true,
		"SELECT secretary_id$key":                      true,
		"SELECT secret":                                true,
		"SELECT 'secretary_id:x@host'":                 true,
		`SELECT E'\' -- ', 'secretary_id=1&token=abc'`: true,
	} {
		if got := rules.Sensitive(sql); got != want {
			t.Errorf("Sensitive(%q) = %t", sql, got)
		}
	}
	const message = "secretary_id=7 pwd=x"
	if got, want := rules.Hide(message), "secretary_id=7 pwd=***"; got != want {
		t.Errorf("Hide(%s) = %s, want %s", message, got, want)
	}
}

// Hashes, images and the like must stay in the log, or their statements could not be replayed.
func TestRandomBytesRarelyLookSecret(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	blob := make([]byte, 1024)
	hidden := 0
	for range 1000 {
		_, _ = random.Read(blob) // it never fails
		if In(`\x` + hex.EncodeToString(blob)) {
			hidden++
		}
	}
	if hidden > 20 {
		t.Errorf("%d of 1000 random values of 1 kB look secret", hidden)
	}
}

func TestANumberInJSONCanBeASecret(t *testing.T) {
	for text, want := range map[string]bool{`{"password": 1234}`: true, `{"secret":0}`: true, `{"max_tokens": 100}`: false, `{"password": null}`: false} {
		if got := In(text); got != want {
			t.Errorf("In(%s) = %v, want %v", text, got, want)
		}
	}
}
