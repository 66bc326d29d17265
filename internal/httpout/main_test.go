package httpout_test

import (
	"context"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx        = context.Background()
	check      = pgtest.Check
	eachDriver = pgtest.EachDriver
)
