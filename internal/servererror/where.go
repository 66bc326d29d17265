package servererror

// A WhereError is a server's error that points into the user's part of a statement: a table's filter, or a query that
// stands for a table. The server's own position counts in the whole statement, which the user has not seen.
type WhereError struct {
	Where string
	// Position counts characters from 1. It is one past the end if the filter ended too soon.
	Position int
	Err      error
}

func (e *WhereError) Error() string { return e.Err.Error() }

func (e *WhereError) Unwrap() error { return e.Err }
