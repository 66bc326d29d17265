package querylog

// A statement is all that a record takes from the SQL alone. Programs run the same few again and again, so a
// connection remembers some.
type statement struct {
	statementKey
	sensitive bool      // it has a secret name
	shown     string    // the application's SQL, without what must be hidden
	template  *template // made when a replay is first wanted
}

type statementKey struct {
	sql         string // as the application gave it
	sent        string // after the driver has rewritten it, as for pgx.NamedArgs
	backslashes bool   // standard_conforming_strings is off
}

// These keep SQL that never repeats from filling memory.
const (
	mostRemembered    = 128
	longestRemembered = 4 << 10
)

// findStatement returns what the entry's SQL tells.
func (e *Entry) findStatement() *statement {
	key := statementKey{sql: e.sql, sent: e.sent.SQL, backslashes: e.sent.Backslashes}
	remembered := e.conn.statements
	if s := remembered[key.sql]; s != nil && s.statementKey == key {
		return s
	}
	s := newStatement(key, e.conn.opts)
	if len(remembered) == mostRemembered {
		clear(remembered)
	}
	if len(key.sql) <= longestRemembered {
		remembered[key.sql] = s
	}
	return s
}

func newStatement(key statementKey, opts *Options) *statement {
	s := &statement{statementKey: key, shown: key.sql}
	s.sensitive = opts.Secrets.Sensitive(key.sql) || key.sent != key.sql && opts.Secrets.Sensitive(key.sent)
	if s.sensitive || !opts.Args { // literals hold values as arguments do
		s.shown = opts.Secrets.HideLiterals(key.sql)
	}
	return s
}

// replayTemplate returns the statement as it was sent, with gaps for the arguments.
func (e *Entry) replayTemplate() *template {
	s := e.statement
	if s.template == nil {
		sql := s.sent
		if s.sensitive {
			sql = e.conn.opts.Secrets.HideLiterals(sql)
		}
		s.template = newTemplate(sql, s.backslashes)
	}
	return s.template
}
