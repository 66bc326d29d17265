package psql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Variables are the values of -v, by name.
type Variables map[string]string

// The limits stop variables that refer to each other from growing without bound.
const (
	maxExpansion = 64 << 20 // bytes read, of the text and of the values put into it
	maxNesting   = 100
)

const variableName = `[A-Za-z0-9_[:^ascii:]]+`

var (
	isVariableName = regexp.MustCompile(`^` + variableName + `$`)
	// reference matches :name, :'name', :"name" and :{?name}.
	reference = regexp.MustCompile(strings.ReplaceAll(`^:(?:N|'N'|"N"|\{\?N\})`, "N", variableName))
)

// ParseVariables has psql's rules: the last value for a name holds, and a name without a value is unset.
func ParseVariables(flags []string) (Variables, error) {
	vars := Variables{}
	for _, flag := range flags {
		name, value, set := strings.Cut(flag, "=")
		if !isVariableName.MatchString(name) {
			return nil, errors.New("-v must look like name=value, with a name of letters, digits and underscores")
		}
		if vars[name] = value; !set {
			delete(vars, name)
		}
	}
	return vars, nil
}

// Expand puts the variables into SQL as psql does. Its errors follow the name of the SQL's source.
func (v Variables) Expand(sql string) (string, error) {
	e := expansion{vars: v}
	err := e.add(sql, nil)
	return e.out.String(), err
}

type expansion struct {
	vars Variables
	out  strings.Builder
	read int
}

// add appends text, which is the value of the last of the open variables if there are any.
func (e *expansion) add(text string, open []string) error {
	if e.read += len(text); e.read > maxExpansion || len(open) > maxNesting {
		return fmt.Errorf("is too large with its variables: the limits are 64 MB and %d variables inside each other", maxNesting)
	}
	for text != "" {
		piece := firstPiece(text)
		text = text[len(piece):]
		if len(piece) < 2 || piece[0] != ':' {
			e.out.WriteString(piece)
		} else if err := e.addReference(piece, open); err != nil {
			return err
		}
	}
	return nil
}

// firstPiece returns the cast operator, the reference or the token that text starts with.
func firstPiece(text string) string {
	if strings.HasPrefix(text, "::") {
		return "::"
	}
	if text[0] == ':' {
		if found := reference.FindString(text); found != "" {
			return found
		}
	}
	for t := range sqlscan.Tokens(text) {
		return t.Text
	}
	return text
}

func (e *expansion) addReference(ref string, open []string) error {
	name := strings.Trim(ref, `:'"{?}`)
	value, defined := e.vars[name]
	switch form := ref[1]; {
	case form == '{':
		e.out.WriteString(strings.ToUpper(fmt.Sprint(defined)))
	case !defined: // it may be SQL, as in the array slice a[1:n]
		e.out.WriteString(ref)
	case form == '\'':
		e.read += len(value)
		e.out.WriteString(quoteValue(value))
	case form == '"':
		e.read += len(value)
		e.out.WriteString(sqlscan.QuoteName(value))
	case slices.Contains(open, name):
		return fmt.Errorf("uses the variable %s, whose value refers to itself", name)
	default:
		return e.add(value, append(open, name))
	}
	return e.add("", open) // checks the size
}

// quoteValue quotes as libpq does, which means the same under any standard_conforming_strings. Unlike
// sqlscan.QuoteLiteral it keeps bytes that are not UTF-8, which a session in another encoding needs.
func quoteValue(value string) string {
	quoted := "'" + strings.ReplaceAll(value, "'", "''") + "'"
	if strings.Contains(value, `\`) {
		return " E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}
