package pgxtext

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/session/memo"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// params knows the parameters of one connection's statements, and encodes their arguments for the log.
type params struct {
	types   *pgtype.Map
	oids    memo.Map[string, []uint32] // by statement
	builder pgx.ExtendedQueryBuilder
}

// find returns the types of a statement's parameters, if it has been described with these or any other comments.
func (p *params) find(sql string) (oids []uint32, ok bool) {
	oids, ok = p.oids[sql]
	if !ok {
		oids, ok = p.oids[sqlscan.WithoutComments(sql)]
	}
	return oids, ok
}

// describe learns the types of a statement's parameters. If pgx has prepared it under name, that costs nothing.
// With no name it costs a round trip, which sends no SQL but the application's, and does not execute that.
func (p *params) describe(ctx context.Context, conn *pgx.Conn, name, sql string) (_ []uint32, err error) {
	var description *pgconn.StatementDescription
	if name != "" {
		description, err = conn.Prepare(ctx, name, sql)
	} else {
		description, err = conn.PgConn().Prepare(ctx, "", sql, nil)
	}
	if err != nil {
		return nil, err
	}
	p.remember(sql, description.ParamOIDs)
	return description.ParamOIDs, nil
}

// remember stores a statement's types under its SQL without comments. Only the first of the statements that differ in
// their comments is also stored under its whole SQL, since comments that never repeat would crowd out the rest.
func (p *params) remember(sql string, oids []uint32) {
	old, isStored := p.oids[sql]
	if isStored && slices.Equal(old, oids) {
		return
	}
	code := sqlscan.WithoutComments(sql)
	if _, isVariant := p.oids[code]; isStored || !isVariant {
		p.oids.Put(sql, oids)
	}
	p.oids.Put(code, oids)
}

// forget drops a statement that has failed. pgx drops it from its own cache, so its types may differ next time.
func (p *params) forget(sql string) {
	if len(p.oids) > 0 {
		delete(p.oids, sql)
		delete(p.oids, sqlscan.WithoutComments(sql))
	}
}

// setTypes gives the arguments the types that pgx encodes them for. If those are not known, their Go values must do.
func (p *params) setTypes(sent *querylog.Sent, oids []uint32) {
	if len(oids) != len(sent.Args) {
		sent.Encoder = goValues{p}
		return
	}
	for i, oid := range oids {
		sent.Args[i].OID = oid
	}
}

// EncodeArg encodes an argument with pgx's own builder, and turns what that would send in binary into text.
func (p *params) EncodeArg(arg *querylog.Arg) bool {
	const firstUserOID = 16384
	if t, ok := p.types.TypeForOID(arg.OID); ok && arg.OID < firstUserOID {
		arg.Type = t.Name
	}
	switch value := arg.Value.(type) {
	case string: // pgx sends it as it is, to any type
		arg.Text = value
		return true
	case int, int32, int64:
		if arg.OID == pgtype.Int8OID || arg.OID == pgtype.Int4OID { // these are common, and need no trip through binary
			arg.Text = strconv.FormatInt(reflect.ValueOf(value).Int(), 10)
			return true
		}
	}
	var description *pgconn.StatementDescription
	if arg.OID != 0 {
		description = &pgconn.StatementDescription{ParamOIDs: []uint32{arg.OID}}
	}
	err := p.builder.Build(p.types, description, []any{arg.Value})
	if err != nil { // pgx has reported it itself
		return false
	}
	text := p.builder.ParamValues[0]
	arg.Null = text == nil
	if !arg.Null && p.builder.ParamFormats[0] == pgx.BinaryFormatCode {
		text, err = appendParam(nil, p.types, arg.OID, text)
	}
	arg.Text = string(text)
	if len(text) > 1024 {
		p.builder = pgx.ExtendedQueryBuilder{} // so that the connection does not keep a long value
	}
	return err == nil
}

// goValues encodes arguments whose parameters' types are not known, as when the statement does not parse.
// Where a value would mean something else to another type, its text has a condition.
type goValues struct{ *params }

func (g goValues) EncodeArg(arg *querylog.Arg) bool {
	switch arg.Value.(type) {
	case time.Duration, *time.Duration:
		arg.Condition = "if it is an interval"
		return g.params.EncodeArg(arg)
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(arg.Value)
	if err == nil {
		switch v := value.(type) {
		case []byte:
			arg.Value = v
			arg.Text = string(v)
			arg.Null = v == nil
			arg.MayBeBytea = true
			return true
		case time.Time: // with its own offset, it also gives a date or a timestamp the clock time that pgx does
			value = v.Truncate(time.Microsecond)
		}
		text, ok := column.AppendValue(nil, value, column.Other)
		arg.Text = string(text)
		arg.Null = value == nil
		return ok || arg.Null
	}
	if _, isValuer := arg.Value.(driver.Valuer); isValuer {
		return false
	}
	if g.params.EncodeArg(arg) {
		return true
	}
	text, err := json.Marshal(arg.Value)
	arg.Text = string(text)
	arg.Condition = "if it is JSON"
	return err == nil
}
