package querylog

import (
	"hash/maphash"

	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// A statement is all that a record takes from the SQL alone. Programs run the same few again and again, so a
// connection remembers some.
type statement struct {
	statementKey
	sensitive bool      // it has a secret name
	shown     string    // the application's SQL, without its secrets
	template  *template // made when a replay is first wanted
}

type statementKey struct {
	sql         string // as the application gave it
	sent        string // after the driver has rewritten it, as for pgx.NamedArgs
	backslashes bool   // standard_conforming_strings is off
}

// statements has one place for each hash, so that SQL which never repeats cannot make it grow.
type statements [64]*statement

const longestRemembered = 4 << 10

var statementSeed = maphash.MakeSeed()

func (known *statements) find(key statementKey) *statement {
	place := new(*statement)
	if len(key.sql) <= longestRemembered {
		place = &known[maphash.String(statementSeed, key.sql)%uint64(len(known))]
	}
	if *place == nil || (*place).statementKey != key {
		s := &statement{statementKey: key, sensitive: secret.Sensitive(key.sql) || key.sent != key.sql && secret.Sensitive(key.sent)}
		s.shown = s.withoutSecrets(key.sql)
		*place = s
	}
	return *place
}

func (s *statement) withoutSecrets(sql string) string {
	if s.sensitive {
		return secret.HideLiterals(sql)
	}
	return sql
}

func (s *statement) replayTemplate() *template {
	if s.template == nil {
		s.template = newTemplate(s.withoutSecrets(s.sent), s.backslashes)
	}
	return s.template
}
