package psql

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	commandName = regexp.MustCompile(`^\\[^\s\\]*`)
	// argumentPiece matches blanks, a part in either quotes, or plain text up to where a variable may start.
	argumentPiece = regexp.MustCompile(`^(?:[ \t]+|'(?:[^'\\\n]|''|\\.)*'|"[^"\n]*"|:|[^\s\\'":` + "`" + `]+)`)
	quotedEscape  = regexp.MustCompile(`''|\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|.)`)
)

// An echo is what \echo prints, and where it stood in the expanded text.
type echo struct {
	text   string
	offset int
}

// command obeys the backslash command that text starts with, and returns what follows it.
func (e *expansion) command(text string) (rest string, _ error) {
	name := commandName.FindString(text)
	args, rest, err := e.arguments(text[len(name):])
	switch {
	case name == `\pset` && len(args) > 0:
		name += " " + args[0]
	case name == `\g` && len(args) == 0:
		e.out.WriteString(";")
		return rest, err
	}
	switch name {
	case `\q`, `\quit`: // ends this file, and not the ones after it
		return "", nil
	case `\set`, `\unset`:
		if len(args) == 0 || !isVariableName.MatchString(args[0]) {
			return "", fmt.Errorf("%s needs a variable's name, of letters, digits and underscores", name)
		}
		if name == `\set` {
			e.vars[args[0]] = strings.Join(args[1:], "")
		} else {
			delete(e.vars, args[0])
		}
	case `\echo`, `\warn`:
		line := strings.Join(args, " ") + "\n"
		if len(args) > 0 && args[0] == "-n" {
			line = strings.Join(args[1:], " ")
		}
		e.echoes = append(e.echoes, echo{line, e.out.Len()})
	case `\timing`, `\pset pager`, `\pset pager_min_lines`, `\restrict`, `\unrestrict`: // none can change the output
	default:
		return "", fmt.Errorf(`the psql command %.40s is not supported: only \set, \unset and \echo are, and those that cannot change the output`, name)
	}
	return rest, err
}

// arguments reads up to the end of the line or the next backslash. Two backslashes lead back to SQL.
func (e *expansion) arguments(text string) (args []string, rest string, _ error) {
	var pieces []string
	for {
		piece := reference.FindString(text)
		if piece == "" {
			piece = argumentPiece.FindString(text)
		}
		text = text[len(piece):]
		switch {
		case strings.TrimSpace(piece) == "": // blanks end an argument, and no piece at all ends the command
			if pieces != nil {
				args = append(args, strings.Join(pieces, ""))
				pieces = nil
			}
			if piece != "" {
				continue
			}
			if strings.IndexAny(text, "'\"`") == 0 {
				return args, "", errors.New("a psql command has a quote that is not closed, or a shell command in backquotes")
			}
			return args, strings.TrimPrefix(text, `\\`), nil
		case piece[0] == '\'':
			piece = quotedEscape.ReplaceAllStringFunc(piece[1:len(piece)-1], unescape)
		case piece[0] == ':' && len(piece) > 1:
			piece = e.vars.value(piece)
		}
		if err := e.checkLimits(len(piece), 0); err != nil {
			return args, "", err
		}
		pieces = append(pieces, piece)
	}
}

// unescape reads a match of quotedEscape.
func unescape(escape string) string {
	switch escape {
	case `\n`:
		return "\n"
	case `\t`:
		return "\t"
	case `\b`:
		return "\b"
	case `\r`:
		return "\r"
	case `\f`:
		return "\f"
	}
	digits, isHex := strings.CutPrefix(escape[1:], "x")
	base := 8
	if isHex {
		base = 16
	}
	if n, err := strconv.ParseUint(digits, base, 16); err == nil {
		return string([]byte{byte(n)})
	}
	return escape[1:]
}
