package pgtext

import "github.com/pgtext/pgtext/internal/backend"

// A scope says which Scan destinations get text. There is one for each column of the manual's table of modes.
// The options and the context choose it, in conversionFor, and the rest of the wrapper does not look at a Mode.
type scope uint8

const (
	textForNone           scope = iota // Native
	textForStrings                     // Auto
	textForAllButScanners              // no mode given
	textForAll                         // Text
)

// includesAny reports whether a destination of type any gets text. On Go 1.26 every destination then does.
func (s scope) includesAny() bool { return s == textForAllButScanners || s == textForAll }

// A conversion says what Scan gets from one statement.
type conversion struct {
	scope      scope
	byteValues bool          // any and Scanners get text as a []byte, and not as a string
	untouched  backend.Types // the columns that WithTextFor leaves out
}

// conversionFor returns the conversion for a statement, given what its context asks.
func (c *config) conversionFor(r request) conversion {
	s := c.scopeFor(r)
	return conversion{scope: s, byteValues: c.byteValues && s == textForAll, untouched: c.untouched}
}

func (c *config) scopeFor(r request) scope {
	// In a Native database, WithTextFor converts its types as if no mode were given.
	overridden := c.mode == Native && c.untouched != 0
	switch {
	case r.hasMode:
		return scopeOf(r.mode)
	case c.hasMode && !overridden:
		return scopeOf(c.mode)
	case c.byteValues:
		return textForAll
	}
	return textForAllButScanners
}

func scopeOf(m Mode) scope {
	switch m {
	case Auto:
		return textForStrings
	case Native:
		return textForNone
	}
	return textForAll
}
