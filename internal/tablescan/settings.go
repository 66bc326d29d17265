package tablescan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

// preamble returns the statements that each of the Scan's transactions begins with. The user's settings come after.
//
// Page ranges need TID scans, and compiling code for each partition, or for a catalog query whose cost is
// overestimated, takes longer than it saves. The settings that print values are set to what they are, so that a
// reload of the server's configuration cannot change them between two queries.
func (s *Scan) preamble() string {
	settings := []string{"enable_tidscan = on", "jit = off"}
	for _, name := range session.Names(session.Prints) {
		settings = append(settings, name+" FROM CURRENT")
	}
	if slices.ContainsFunc(s.specs, func(spec Spec) bool { return spec.Schema != "" }) {
		for name, value := range session.Portable() { // a schema must load back
			settings = append(settings, name+" = "+value)
		}
	}
	return "SET LOCAL " + strings.Join(settings, "; SET LOCAL ") + ";"
}

// set gives settings their values until the transaction ends. Names and values travel as parameters.
func (tx *Tx) set(ctx context.Context, settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	set := session.Settings(settings).Set()
	if _, err := tx.ask(ctx, set.SQL, set.QueryArgs()...); err != nil {
		return source.SettingsFailed(err)
	}
	return nil
}

// readSettings returns, by name, all that must be the same on each connection of a Scan, and what is needed to plan
// it. A pool's connections can differ by an earlier SET, and a proxy can deal them to different servers.
func (tx *Tx) readSettings(ctx context.Context) (session.Settings, error) {
	settings, err := source.Settings(ctx, source.Of(tx.Tx), append(session.Names(session.Prints|session.Means),
		"role", "session_authorization", "lock_timeout", "max_locks_per_transaction", "max_connections"))
	if err == nil {
		settings["server"], err = tx.askValue(ctx, "SELECT "+serverStart)
	}
	return settings, err
}

// serverStart tells one server from another.
const serverStart = "extract(epoch FROM pg_catalog.pg_postmaster_start_time())"

// checkSame returns an error that names the first difference from the leader's settings, but not the values, which
// may be secret.
func (tx *Tx) checkSame(ctx context.Context, leader session.Settings) error {
	own, err := tx.readSettings(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if name != "lock_timeout" && own[name] != leader[name] { // an import sets lock_timeout
			return fmt.Errorf("another connection has a different %s", name)
		}
	}
	return nil
}

// Settings returns the values of the settings that change how a value prints. They hold on all the connections.
func (s *Scan) Settings() map[string]string { return s.settings.Only(session.Prints) }
