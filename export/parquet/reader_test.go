package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

// These tests read files with the library that wrote them. DuckDB and pyarrow do so in internal/testing/conformance.

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	check   = pgtest.Check
	options = export.Options{Format: parquet.Format}
)

func exported(t *testing.T, db export.Queryer, query string, asText ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	_, err := export.Query(t.Context(), &out, db, export.Options{Format: parquet.Format, AsText: asText}, query)
	check(t, err)
	return out.Bytes()
}

func open(t *testing.T, data []byte) *parquetgo.File {
	t.Helper()
	file, err := parquetgo.OpenFile(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	return file
}

func mustNotOpen(t *testing.T, data []byte) {
	t.Helper()
	if _, err := parquetgo.OpenFile(bytes.NewReader(data), int64(len(data))); err == nil {
		t.Error("a failed export opens as Parquet")
	}
}

// typeOf spells a column's type, with [] before it for each list.
func typeOf(node parquetgo.Node) string {
	if !node.Leaf() {
		return "[]" + typeOf(node.Fields()[0].Fields()[0])
	}
	return strings.NewReplacer("isAdjustedToUTC=", "", "unit=", "").Replace(node.Type().String())
}

// rowsOf returns each row's values. A date, a time and a decimal are the integers that the file holds.
func rowsOf(t *testing.T, file *parquetgo.File) (table [][]string) {
	t.Helper()
	reader, rows := parquetgo.NewReader(file), make([]parquetgo.Row, 64)
	defer reader.Close()
	for {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			var cells []string
			for i, values := range row.Range {
				cells = append(cells, show(file.Schema().Fields()[i], values, 0))
			}
			table = append(table, cells)
		}
		if errors.Is(err, io.EOF) {
			return table
		}
		check(t, err)
	}
}

func show(node parquetgo.Node, values []parquetgo.Value, depth int) string {
	switch v := values[0]; {
	case v.DefinitionLevel() == 2*depth:
		return "NULL"
	case !node.Leaf():
		var elements []string
		for v.DefinitionLevel() > 2*depth+1 && len(values) > 0 {
			n := 1
			for n < len(values) && values[n].RepetitionLevel() > depth+1 {
				n++
			}
			elements, values = append(elements, show(node.Fields()[0].Fields()[0], values[:n], depth+1)), values[n:]
		}
		return "[" + strings.Join(elements, " ") + "]"
	case v.Kind() == parquetgo.ByteArray:
		return fmt.Sprintf("%q", v.ByteArray())
	case typeOf(node) == "UUID":
		return fmt.Sprintf("%x", v.ByteArray())
	case v.Kind() == parquetgo.FixedLenByteArray:
		n := new(big.Int).SetBytes(v.ByteArray())
		return n.Sub(n, new(big.Int).Lsh(big.NewInt(int64(n.Bit(127))), 128)).String()
	case typeOf(node) == "INT(32,false)":
		return fmt.Sprint(v.Uint32())
	case v.Kind() == parquetgo.Double:
		return fmt.Sprint(v.Double())
	default:
		return v.String()
	}
}
