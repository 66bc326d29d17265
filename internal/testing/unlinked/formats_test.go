package unlinked

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestFormatWithoutItsPackageIsRefused(t *testing.T) {
	for _, name := range []string{"parquet", "xlsx"} {
		_, err := export.ParseFormat(name)
		pgtest.Wraps(t, name, err, export.ErrOptions)
		pgtest.Fails(t, err, "import github.com/pgtext/pgtext/export/"+name)
	}
}
