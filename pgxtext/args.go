package pgxtext

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// Render encodes the arguments with pgx's own builder, for the types that the server gives the parameters.
// pgx still encodes what it sends, so nothing here can change that.
func (s *session) Render(ctx context.Context, call backend.Call) (backend.Call, []backend.Arg, error) {
	if s.conn.IsClosed() {
		return call, nil, driver.ErrBadConn
	}
	call, err := s.rewrite(ctx, call)
	opts := s.optionsOf(call)
	if err != nil || opts.count == len(call.Args) {
		return call, nil, err
	}
	values := appendValues(nil, call.Args[opts.count:])
	args := make([]backend.Arg, len(values))
	for i, value := range values {
		args[i].Unknown = fmt.Sprintf("%T", value)
	}
	if !strings.Contains(call.SQL, "$") { // the name of a prepared statement, or a mistake for pgx to report
		return call, args, nil
	}

	oids := make([]uint32, len(values))
	if opts.described {
		oids, err = s.describe(ctx, call, opts.Mode)
		// pgx will meet the same error, and its tracer see it, unless it has cost the transaction or the connection.
		if err != nil && (s.conn.IsClosed() || !s.idle()) {
			return call, args, s.failed(call, err)
		}
		if len(oids) != len(values) {
			return call, args, nil
		}
	}

	types := s.conn.TypeMap()
	call.Args = slices.Clone(call.Args)
	var sent pgx.ExtendedQueryBuilder
	for i, oid := range oids {
		value, ok := repeatable(types, oid, values[i])
		call.Args[opts.count+i].Value = value
		var description *pgconn.StatementDescription
		if opts.described {
			description = &pgconn.StatementDescription{ParamOIDs: oids[i : i+1]}
		}
		if !ok || sent.Build(types, description, []any{value}) != nil { // pgx reports that error in its turn
			continue
		}
		raw := sent.ParamValues[0]
		text := raw
		if raw != nil && sent.ParamFormats[0] == pgx.BinaryFormatCode {
			text, ok = appendParam(nil, types, oid, raw)
		}
		if ok {
			args[i] = backend.Arg{Text: string(text), Null: raw == nil, Type: typeName(types, oid)}
		}
	}
	return call, args, nil
}

// describe returns the types of a statement's parameters. pgx keeps its own cache to itself, so the first use of
// a statement on a connection costs a round trip. It sends no SQL but the application's, and does not execute that.
func (s *session) describe(ctx context.Context, call backend.Call, mode pgx.QueryExecMode) ([]uint32, error) {
	oids, ok := s.paramTypes[call.SQL]
	if ok && call.Stmt == nil {
		return oids, nil
	}
	var description *pgconn.StatementDescription
	var err error
	if call.Stmt != nil {
		description, err = s.conn.Prepare(ctx, call.SQL, call.SQL) // finds the one that stdlib prepared
	} else {
		description, err = s.conn.PgConn().Prepare(ctx, "", call.SQL, nil)
	}
	if err != nil {
		return nil, err
	}
	if call.Stmt == nil && mode != pgx.QueryExecModeDescribeExec {
		s.paramTypes.Put(call.SQL, description.ParamOIDs)
	}
	return description.ParamOIDs, nil
}

// typeName returns a built-in type's name in quotes, without which "bit" and "char" would mean a length of 1.
func typeName(types *pgtype.Map, oid uint32) string {
	const firstUserOID = 16384
	if t, ok := types.TypeForOID(oid); ok && oid < firstUserOID {
		return sqlscan.QuoteName(t.Name)
	}
	return ""
}
