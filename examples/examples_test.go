package examples

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestEveryExampleRuns(t *testing.T) {
	pgtest.Slow(t)
	prints := map[string]string{
		"quickstart":  "1,2024-07-01 08:00:00.25-04,2024-07-31,2500000.5,t,\"ring \"\"twice\"\"\"\n",
		"logging":     `"first_rows":[["1","20.50",null,"{redacted}"]],"request":"r-42"`,
		"rowsecurity": "north:\nid,total\n1,10.50\n3,7.00\nsouth:\nid,total\n2,99.90\n",
		"tags":        "SELECT 5      CREATE TEMP TABLE u",
		"sqlmock":     "2026-01-03,t\n",
		"report":      "Fällig,IBAN,Betrag\r\n1,2024-07-01 14:00:00+02,31.07.2024,DE00 1234 5678,1250.50\r\n",
		"grid":        "<tr><td>1.50</td><td></td><td><i>NULL</i></td></tr>",
		"download":    "%C3%9Cbersicht.csv\n\ufeffname,balance\r\n'=2*3,-12.50\r\n",
	}
	entries, err := os.ReadDir(".")
	pgtest.Check(t, err)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "go", "run", "./"+entry.Name())
		cmd.Env = append(os.Environ(), "DATABASE_URL="+pgtest.ServerDSN())
		out, err := cmd.CombinedOutput()
		if want, ok := prints[entry.Name()]; err != nil || !ok || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, and want %q in:\n%s", entry.Name(), err, want, out)
		}
	}
}
