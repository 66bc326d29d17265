package pgxtext

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

const (
	day           = 86400
	postgresEpoch = 946684800 // 2000-01-01 in Unix seconds
)

// binaryTime turns the server's text for a date or timestamp back into its binary value.
func (r *rows) binaryTime(t *column.Type, text string) ([]byte, error) {
	var days, micros int64
	switch text {
	case "infinity":
		days, micros = math.MaxInt32, math.MaxInt64
	case "-infinity":
		days, micros = math.MinInt32, math.MinInt64
	default:
		wall, ok := column.ParseWallTime(text, r.plan.Style)
		if !ok {
			return nil, fmt.Errorf("pgtext: cannot read %q as a %v", text, t)
		}
		// A local setting is undone before the server reports it, so only the text shows that the order is in doubt.
		if !wall.ISO && r.plan.Known&column.DateStyle != 0 && r.plan.Style == textcodec.ISO {
			return nil, fmt.Errorf("pgtext: cannot read %q, since the statement changed DateStyle", text)
		}
		if !wall.ISO && r.parsedUnder == "" {
			r.parsedUnder = r.session.timeSettings()
		}
		if t == column.TimestampTZ && !wall.HasOffset {
			var err error
			if wall.Offset, err = r.session.offsetOf(r.ctx, wall); err != nil {
				return nil, fmt.Errorf("pgtext: cannot tell the instant of %q; set DateStyle to ISO: %w", text, err)
			}
		}
		seconds := wall.Local - wall.Offset - postgresEpoch
		days, micros = seconds/day, seconds*1e6+wall.Micros
	}
	if t == column.Date {
		return binary.BigEndian.AppendUint32(nil, uint32(days)), nil
	}
	return binary.BigEndian.AppendUint64(nil, uint64(micros)), nil
}

func (s *session) timeSettings() string {
	return s.conn.PgConn().ParameterStatus("DateStyle") + " in " + s.conn.PgConn().ParameterStatus("TimeZone")
}
