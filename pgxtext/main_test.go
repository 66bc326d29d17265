package pgxtext_test

import (
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
