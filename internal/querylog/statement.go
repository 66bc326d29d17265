package querylog

import "github.com/pgtext/pgtext/internal/sqltext/secret"

// A statement is all that a record takes from the SQL alone. Programs run the same few again and again, so a
// connection remembers some.
type statement struct {
	statementKey
	sensitive bool      // it has a secret name
	shown     string    // the application's SQL, without what must be hidden
	template  *template // made when a replay is first wanted
	hasRun    bool
	leader    leader
}

type statementKey struct {
	sql         string // as the application gave it
	sent        string // after the driver has rewritten it, as for pgx.NamedArgs
	backslashes bool   // standard_conforming_strings is off
}

// These keep SQL that never repeats from filling memory.
const mostRemembered, longestRemembered = 128, 4 << 10

// findStatement returns what the entry's SQL tells.
func (e *Entry) findStatement() *statement {
	key := statementKey{e.sql, e.sent.SQL, e.sent.Backslashes}
	s := e.conn.statements[e.sql]
	if s == nil || s.statementKey != key {
		s = &statement{statementKey: key, shown: key.sql, sensitive: secret.Sensitive(key.sql) || key.sent != key.sql && secret.Sensitive(key.sent)}
		if s.sensitive || !e.conn.opts.Args { // literals hold values as arguments do
			s.shown = secret.HideLiterals(key.sql)
		}
		if len(e.conn.statements) == mostRemembered {
			clear(e.conn.statements)
		}
		if len(key.sql) <= longestRemembered {
			e.conn.statements[e.sql] = s
		}
	}
	return s
}

func (s *statement) replayTemplate() *template {
	if s.template == nil {
		sql := s.sent
		if s.sensitive {
			sql = secret.HideLiterals(sql)
		}
		s.template = newTemplate(sql, s.backslashes)
	}
	return s.template
}
