package pgtext

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
)

// Types is a set of column types, for [WithTextFor]. A domain counts as its base type, and an array is in no set.
type Types uint

// The sets, to be joined with |.
const (
	Times    = Types(backend.Times)    // date, time, timetz, timestamp, timestamptz and interval
	Integers = Types(backend.Integers) // smallint, integer, bigint, oid, xid and cid
	Floats   = Types(backend.Floats)   // real and double precision
	Bools    = Types(backend.Bools)    // boolean
)

// WithTextFor converts only the columns of these types, and hands over every other just as the driver does, whatever
// the mode. In a connection string it is pgtext_text_for=times,integers.
//
// The mode still says which destinations get the text. A database in [Native] mode converts these types as it would
// with no mode given, and a context in Native mode converts nothing. The log, and exports that run their own query,
// are not affected.
func WithTextFor(types Types) Option {
	return func(c *config) {
		c.textFor = backend.Types(types)
		c.untouched = ^c.textFor
	}
}

var typeNames = map[string]Types{"times": Times, "integers": Integers, "floats": Floats, "bools": Bools}

func parseTextFor(key, list string) (Option, error) {
	var types Types
	for name := range strings.SplitSeq(list, ",") {
		named, ok := typeNames[strings.ToLower(strings.TrimSpace(name))]
		if !ok {
			return nil, fmt.Errorf("pgtext: invalid %s %s: want a list of times, integers, floats and bools", key, leadingWord(name))
		}
		types |= named
	}
	return WithTextFor(types), nil
}
