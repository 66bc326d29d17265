package textcodec

import (
	"time"

	"github.com/pgtext/pgtext/internal/tz"
)

// A Zone prints instants as a session with one TimeZone setting does. It is safe for concurrent use.
// A nil or zero Zone is UTC.
type Zone struct {
	table   *tz.Table
	periods []period // as in table.Periods
}

type period struct {
	offset int64
	suffix suffix
	abbrev string
}

var utc = period{0, utcSuffix, "UTC"}

// LoadZone reads a TimeZone setting as the server reports it: an IANA name such as America/New_York, or a POSIX
// string such as UTC+3, <-07>+07 or AAA5BBB,M3.2.0,M11.1.0, in which offsets count west of Greenwich.
//
// IANA names are looked up as by [time.LoadLocation], so the rules are this machine's and may differ from a
// server's. Loading builds a table, so keep the Zone.
func LoadZone(name string) (*Zone, error) {
	table, err := tz.Load(name)
	if err != nil {
		return nil, err
	}
	z := &Zone{table: table}
	for _, p := range table.Periods {
		z.periods = append(z.periods, period{int64(p.Offset), suffixOf(int64(p.Offset)), p.Abbrev})
	}
	return z, nil
}

// AppendTimestampTZ appends the instant t as a timestamptz in z, in the ISO style, cut to microseconds.
func (z *Zone) AppendTimestampTZ(dst []byte, t time.Time) []byte {
	unix := t.Unix()
	micros := microsOf(t)
	if z != nil && z.table != nil {
		if i, ok := z.table.Indexed(unix); ok {
			return appendISO(dst, unix, micros, z.periods[i].offset, z.periods[i].suffix)
		}
	}
	return z.appendUnindexed(dst, unix, micros)
}

// appendUnindexed is a function of its own, so that the quick way need not save its arguments.
func (z *Zone) appendUnindexed(dst []byte, unix int64, micros uint32) []byte {
	p := z.at(unix)
	return appendISO(dst, unix, micros, p.offset, p.suffix)
}

func (z *Zone) at(unix int64) *period {
	if z == nil || z.table == nil {
		return &utc
	}
	return &z.periods[z.table.Lookup(unix)]
}
