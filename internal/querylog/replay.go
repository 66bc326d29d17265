package querylog

// literalsAndReplay returns the arguments as SQL literals, and the statement to paste into psql. Either is empty if
// the record has none. All are parts of one string, which saves an allocation for each.
func (e *Entry) literalsAndReplay(err error) (literals []string, replay string) {
	buf := make([]byte, 0, 256) // on the stack, for most statements
	for i := range e.sent.Args {
		arg := &e.sent.Args[i]
		arg.start = len(buf)
		buf = e.appendLiteral(buf, arg, i+1)
		arg.end = len(buf)
	}
	start := len(buf)
	opts := e.conn.opts
	switch {
	case !opts.Args:
		return nil, ""
	case e.replayable && e.sql == "COMMIT" && err != nil:
		return nil, "ROLLBACK;" // what made the transaction fail may not happen again, and the replay must not commit it
	case e.replayable:
		buf = e.replayTemplate().appendFilled(buf, e.sent.Args)
	case opts.Begin && e.txID != 0:
		return nil, "{no replay};" // the syntax error keeps the rest of the transaction from committing without this part
	}
	all := string(buf)
	if len(e.sent.Args) > 0 {
		literals = make([]string, len(e.sent.Args))
	}
	for i := range literals {
		arg := &e.sent.Args[i]
		literals[i] = all[arg.start:arg.end]
	}
	return literals, all[start:]
}
