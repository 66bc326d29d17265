// Package psql reads scripts and variables as psql does, and runs a script around the export of its query.
package psql

import (
	"fmt"
	"slices"
)

// A Script is the statements of every -c and -f, in their order. The last is the query to export.
type Script struct{ statements []Statement }

// Add appends the statements of one -c or -f. The source is its name in messages.
func (s *Script) Add(source, text string, vars Variables) error {
	text, err := vars.Expand(text)
	if err != nil {
		return fmt.Errorf("%s %w", source, err)
	}
	statements, err := split(source, text)
	for _, statement := range statements {
		switch words := statement.words(2); {
		case words[0] == "copy":
			return fmt.Errorf("%s is a COPY statement: give the query alone, and the options as flags", statement.place())
		case slices.Contains([]string{"begin", "start", "commit", "end", "rollback", "abort"}, words[0]),
			slices.Equal(words, []string{"prepare", "transaction"}):
			return fmt.Errorf("%s starts or ends a transaction: leave it out, since all the statements run in one", statement.place())
		}
	}
	s.statements = append(s.statements, statements...)
	return err
}

// Query returns the statement to export.
func (s *Script) Query() Statement { return s.statements[len(s.statements)-1] }
