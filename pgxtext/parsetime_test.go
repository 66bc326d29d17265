package pgxtext

import (
	"testing"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/textcodec"
)

func TestTextInAnotherStyleThanTheSessionsIsRefused(t *testing.T) {
	r := &rows{plan: scanPlan{Settings: column.Settings{Known: column.DateStyle, Style: textcodec.ISO}}}
	_, err := r.binaryTime(column.Date, "02/01/2020")
	pgtest.Fails(t, err, "the statement changed DateStyle")
}
