package compat

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/XSAM/otelsql"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestTextTagsAndExportsWorkThroughOtelsql(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		spans := tracetest.NewSpanRecorder()
		db, err := otelsql.Open(s.driver, s.dsn, otelsql.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))))
		check(t, err)
		pgtest.Keep(t, db)
		const query = "SELECT $1::timestamptz"

		var tag pgtext.Tag
		var text string
		check(t, db.QueryRowContext(pgtext.CaptureTag(asText, &tag), query, placed).Scan(&text))
		pgtest.Equal(t, "text and tag", fmt.Sprint(text, " ", tag), placedText+" SELECT 1")
		pgtest.Equal(t, "a time", pgtest.Value[time.Time](t, db, query, placed).Equal(placed), true)
		var out strings.Builder
		_, err = export.Query(ctx, &out, db, export.Options{}, query, placed)
		check(t, err)
		pgtest.Equal(t, "export", out.String(), placedText+"\n")

		queries := 0
		for _, span := range spans.Ended() {
			pgtest.Equal(t, "failed span: "+span.Name(), span.Status().Code == codes.Error, false)
			if span.Name() == "sql.conn.query" && slices.ContainsFunc(span.Attributes(), func(a attribute.KeyValue) bool { return a.Value.AsString() == query }) {
				queries++
			}
		}
		pgtest.Equal(t, "spans for the query", queries, 3)

		pgtest.Equal(t, "a string is text outside Native", pgtest.Value[string](t, db, query, placed) == placedText, s.auto)

		// What otelsql hides.
		rows, err := db.QueryContext(asText, query, placed)
		check(t, err)
		types, err := rows.ColumnTypes()
		check(t, errors.Join(err, rows.Close()))
		pgtest.Equal(t, "scan type", types[0].ScanType(), reflect.TypeFor[any]())
		check(t, pgtest.Conn(t, db).Raw(func(driverConn any) error {
			own := pgtext.Unwrap(driverConn.(interface{ Raw() driver.Conn }).Raw())
			pgtest.Equal(t, "connection", fmt.Sprintf("%T", own), map[string]string{"pgtext-pgx": "*stdlib.Conn", "pgtext-pq": "*pq.conn"}[s.driver])
			return nil
		}))
	})
}
