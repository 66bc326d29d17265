package session

import (
	"context"
	"slices"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/session/memo"
	"github.com/pgtext/pgtext/textcodec"
)

// A Conn runs pgtext's own SQL.
type Conn interface {
	// Ask returns the values of the results, row after row, as text.
	Ask(ctx context.Context, sql string) ([]string, error)
	// Idle reports whether the connection is open and outside a transaction.
	Idle() bool
}

// Zones remembers, for one connection, which zones have the same rules on the client and on the server.
type Zones struct {
	verdicts memo.Map[zoneKey, *textcodec.Zone]
}

// A zoneKey has the style too, since ISO prints offsets and the others abbreviations.
type zoneKey struct {
	name  string
	style textcodec.DateStyle
}

// Known returns the client's rules for a zone, or nil if they are missing or are not the server's.
// decided is false if only Check can tell.
func (z *Zones) Known(name string, style textcodec.DateStyle) (rules *textcodec.Zone, decided bool) {
	key := zoneKey{name, style}
	if rules, ok := z.verdicts[key]; ok {
		return rules, true
	}
	check := zoneCheckFor(key)
	if check.sql != "" {
		return nil, false
	}
	z.verdicts.Put(key, check.zone)
	return check.zone, true
}

// Check is Known, but asks the server if need be. The name and the style must be those of the session.
func (z *Zones) Check(ctx context.Context, conn Conn, name string, style textcodec.DateStyle) (*textcodec.Zone, error) {
	if rules, decided := z.Known(name, style); decided {
		return rules, nil
	}
	key := zoneKey{name, style}
	check := zoneCheckFor(key)
	digest, err := conn.Ask(ctx, check.sql)
	// A server that cannot run the check can still give its text, unless the failure has cost the transaction.
	if err != nil && (servererror.Code(err) == "" || !conn.Idle()) {
		return nil, err
	}
	if err != nil || !slices.Equal(digest, []string{check.digest}) {
		check.zone = nil
	}
	z.verdicts.Put(key, check.zone)
	return check.zone, nil
}
