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
		if set {
			vars[name] = value
		} else {
			delete(vars, name)
		}
	}
	return vars, nil
}

// Expand puts the variables into a piece of SQL as psql does.
func (v Variables) Expand(sql string) (string, error) {
	e := expansion{vars: v}
	rest, err := e.add(sql, nil)
	return e.out.String() + rest, err
}

// An expansion is SQL with the variables put in and the backslash commands taken out.
type expansion struct {
	vars        Variables
	out         strings.Builder
	read        int
	echoes      []echo
	hasCommands bool
}

// checkLimits counts bytes that have been read, inside this many variables.
func (e *expansion) checkLimits(bytes, nesting int) error {
	e.read += bytes
	if e.read > maxExpansion || nesting > maxNesting {
		return fmt.Errorf("it is too large with its variables: the limits are 64 MB and %d variables inside each other", maxNesting)
	}
	return nil
}

// add appends text with its variables put in. open are the variables whose values are being read, of which text is
// the last one's. If there are none, add stops at a backslash, and returns the text from there on.
func (e *expansion) add(text string, open []string) (rest string, _ error) {
	for text != "" && (text[0] != '\\' || open != nil) {
		piece := firstPiece(text)
		text = text[len(piece):]
		if err := e.addPiece(piece, open); err != nil {
			return text, err
		}
	}
	return text, nil
}

func (e *expansion) addPiece(piece string, open []string) error {
	value := piece
	isSQL := false // the value of a plain :name is SQL, and may refer to other variables
	if len(piece) > 1 && piece[0] == ':' {
		value = e.vars.value(piece)
		_, isSQL = e.vars[piece[1:]]
	}
	if err := e.checkLimits(max(len(piece), len(value)), len(open)); err != nil {
		return err
	}
	if !isSQL {
		e.out.WriteString(value)
		return nil
	}
	if slices.Contains(open, piece) {
		return fmt.Errorf("the value of %s refers to itself", piece)
	}
	_, err := e.add(value, append(open, piece))
	return err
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

// value returns what a reference stands for.
func (v Variables) value(ref string) string {
	value, defined := v[strings.Trim(ref, `:'"{?}`)]
	switch form := ref[1]; {
	case form == '{':
		return strings.ToUpper(fmt.Sprint(defined))
	case !defined: // it may be SQL, as in the array slice a[1:n]
		return ref
	case form == '\'':
		return quoteValue(value)
	case form == '"':
		return sqlscan.QuoteName(value)
	}
	return value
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
