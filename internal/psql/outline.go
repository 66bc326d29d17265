package psql

import (
	"regexp"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// outline returns the statement's tokens in lower case with one space between, for patterns to match. It leaves out
// comments and all that follows an opening parenthesis up to the closing one. A quoted token has _ for its spaces.
func (s Statement) outline() string {
	var words []string
	depth := 0
	for t := range sqlscan.Tokens(s.SQL) {
		if t.Kind != sqlscan.Blank && depth == 0 {
			words = append(words, strings.ReplaceAll(sqlscan.Fold(t.Text), " ", "_"))
		}
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
	}
	return strings.Join(words, " ")
}

var (
	// setConfigCalls matches a SELECT of nothing but calls of set_config.
	setConfigCalls = regexp.MustCompile(`^(?s)select( (pg_catalog \. )?set_config \([^,]*?(,|$| from .*))+$`)
	writes         = regexp.MustCompile(`^(?s)(with .*?\( )?(insert into|update|delete from|merge into) `)
	reads          = regexp.MustCompile(`^(select|values|table|with|\()( |$)`)
	shows          = regexp.MustCompile(`^(show|explain|fetch) `)
	mayReturnRows  = regexp.MustCompile(`^(execute|call) `)
)

// A rank tells how likely a statement is to be the script's query. A higher one is likelier.
type rank int

const (
	rankNeverSent rank = iota // \echo, and statements such as BEGIN that the run's own transaction stands for
	rankSetting
	rankOther
	rankSetConfig // it returns a row, but is run for its effect
	rankMayReturnRows
	rankReturnsRows
)

// rankAsQuery goes by the statement's words. A wrong guess loses nothing, since rows from any statement but the query
// fail the run.
func (s Statement) rankAsQuery() rank {
	switch outline := s.outline(); {
	case outline == "" || controls.MatchString(outline):
		return rankNeverSent
	case changesNoRow.MatchString(outline):
		return rankSetting
	case setConfigCalls.MatchString(outline):
		return rankSetConfig
	case mayReturnRows.MatchString(outline):
		return rankMayReturnRows
	case writes.MatchString(outline):
		if strings.Contains(outline, " returning ") {
			return rankReturnsRows
		}
	case shows.MatchString(outline), reads.MatchString(outline) && !strings.Contains(outline, " into "):
		return rankReturnsRows
	}
	return rankOther
}
