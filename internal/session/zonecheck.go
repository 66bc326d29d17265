package session

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/session/memo"
	"github.com/pgtext/pgtext/internal/tz"
	"github.com/pgtext/pgtext/textcodec"
)

// A zoneCheck has the server print many instants, and return a digest to compare with that of our text for them.
type zoneCheck struct {
	zone        *textcodec.Zone // nil if this machine has no rules for it
	sql, digest string          // empty if there is nothing to check
}

var zoneChecks struct {
	sync.Mutex
	memo.Map[zoneKey, zoneCheck]
}

func zoneCheckFor(key zoneKey) zoneCheck {
	zoneChecks.Lock()
	defer zoneChecks.Unlock()
	check, ok := zoneChecks.Map[key]
	if !ok {
		check = newZoneCheck(key)
		zoneChecks.Put(key, check)
	}
	return check
}

const (
	day           = 86400
	postgresEpoch = 946684800 // 2000-01-01 in Unix seconds
)

// A grid is evenly spaced instants, in Unix seconds.
type grid struct{ from, to, step int64 }

func yearStart(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix() }

// grids find the periods that only the server has. They are densest where versions of the zone data differ.
var grids = []grid{
	{yearStart(-4700), yearStart(1840), 100 * 365 * day},
	{yearStart(1840), yearStart(2000), 21 * day},
	{yearStart(2000), yearStart(2050), 7 * day},
	{yearStart(2050), tz.Horizon, 21 * day},
	{yearStart(2500), yearStart(2502), 21 * day},
	// The last years of the range. to_timestamp takes a float8, in which these multiples of 2^20 are exact.
	{postgresEpoch + 8796000<<20, postgresEpoch + 8796060<<20, 1 << 20},
}

func newZoneCheck(key zoneKey) zoneCheck {
	table, tableErr := tz.Load(key.name)
	zone, err := textcodec.LoadZone(key.name)
	if tableErr != nil || err != nil {
		return zoneCheck{}
	}
	if table.Fixed {
		return zoneCheck{zone: zone}
	}

	var list []byte
	text := make([]byte, 0, 64)
	digest := sha256.New()
	printAt := func(unix int64) {
		text = key.style.AppendTimestampTZ(text[:0], (unix-postgresEpoch)*1e6, zone)
		digest.Write(text)
	}
	for _, at := range table.Transitions(yearStart(1800), tz.Horizon) {
		for _, unix := range []int64{at - 1, at} {
			printAt(unix)
			if len(list) > 0 {
				list = append(list, ',')
			}
			list = strconv.AppendInt(list, unix, 10)
		}
	}
	instants := fmt.Appendf(nil, "SELECT pg_catalog.unnest('{%s}'::pg_catalog.int8[])", list)
	for _, g := range grids {
		instants = fmt.Appendf(instants, " UNION ALL SELECT pg_catalog.generate_series(%d, %d, %d)", g.from, g.to, g.step)
		for unix := g.from; unix <= g.to; unix += g.step {
			printAt(unix)
		}
	}
	// Should a server aggregate in another order, the digests differ, which is safe.
	sql := "SELECT pg_catalog.encode(pg_catalog.sha256(pg_catalog.textsend(pg_catalog.string_agg(" +
		"pg_catalog.to_timestamp(s)::pg_catalog.text, ''))), 'hex') FROM (" + string(instants) + ") AS pgtext_zone_check(s)"
	return zoneCheck{zone, sql, hex.EncodeToString(digest.Sum(nil))}
}
