package pgxtext

import (
	"reflect"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/session/memo"
)

// params knows the parameters of one connection's statements, and encodes their arguments for the log.
type params struct {
	types   *pgtype.Map
	oids    memo.Map[string, []uint32] // by statement
	builder pgx.ExtendedQueryBuilder
}

// forget drops a statement that has failed. pgx drops it from its own cache, so its types may differ next time.
func (p *params) forget(sql string) { delete(p.oids, sql) }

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
	if arg.Null = text == nil; !arg.Null && p.builder.ParamFormats[0] == pgx.BinaryFormatCode {
		text, err = appendParam(nil, p.types, arg.OID, text)
	}
	if arg.Text = string(text); len(text) > 1024 {
		p.builder = pgx.ExtendedQueryBuilder{} // so that the connection does not keep a long value
	}
	return err == nil
}
