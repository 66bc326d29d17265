package session

import "github.com/pgtext/pgtext/textcodec"

// LoseZone makes this process act as if it had no rules for a zone.
func LoseZone(name string) {
	zoneChecks.Lock()
	defer zoneChecks.Unlock()
	zoneChecks.Put(zoneKey{name, textcodec.ISO}, newZoneCheck(zoneKey{"Asia/Not_Here", textcodec.ISO}))
}
