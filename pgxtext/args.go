package pgxtext

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// Render encodes the arguments with pgx's own builder, for the types that the server gives the parameters.
// An argument whose encoding runs the application's code is then replaced by its text, so that the code runs once.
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

	var description *pgconn.StatementDescription
	oids := make([]uint32, len(values))
	if opts.described {
		if oids, err = s.describe(ctx, call, opts.mode); err != nil {
			return call, nil, s.failed(call, err)
		}
		description = &pgconn.StatementDescription{ParamOIDs: oids}
	}
	types := s.conn.TypeMap()
	if len(oids) != len(values) || slices.ContainsFunc(oids, func(oid uint32) bool { return hasNoText(types, oid) }) {
		return call, args, nil
	}
	var sent pgx.ExtendedQueryBuilder
	if err := sent.Build(types, description, values); err != nil {
		return call, args, s.failed(call, err)
	}

	call.Args = slices.Clone(call.Args)
	for i, raw := range sent.ParamValues {
		text, ok := raw, true
		if raw != nil && sent.ParamFormats[i] == pgx.BinaryFormatCode {
			text, ok = appendParam([]byte{}, types, oids[i], raw)
		}
		if !ok {
			continue
		}
		args[i] = backend.Arg{Text: string(text), Null: raw == nil, Type: typeName(types, oids[i])}
		switch {
		case isPlain(reflect.TypeOf(values[i]), 0):
		case raw == nil:
			call.Args[opts.count+i].Value = nil
		default:
			call.Args[opts.count+i].Value = args[i].Text // pgx sends a string as it is, for any type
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
		s.paramTypes.put(call.SQL, description.ParamOIDs)
	}
	return description.ParamOIDs, nil
}

func hasNoText(types *pgtype.Map, oid uint32) bool {
	t, ok := types.TypeForOID(oid)
	return ok && !t.Codec.FormatSupported(pgx.TextFormatCode)
}

// typeName returns a built-in type's name in quotes, without which "bit" and "char" would mean a length of 1.
func typeName(types *pgtype.Map, oid uint32) string {
	const firstUserOID = 16384
	if t, ok := types.TypeForOID(oid); ok && oid < firstUserOID {
		return sqlscan.QuoteName(t.Name)
	}
	return ""
}

// isPlain reports whether encoding a value of type t runs only code of the standard library and of pgx.
func isPlain(t reflect.Type, depth int) bool {
	if t == nil {
		return true
	}
	switch path := t.PkgPath(); {
	case depth > 8:
		return false
	case path == "time", path == "net", path == "net/netip", path == "encoding/json":
		return true
	case path == "database/sql", path == "github.com/jackc/pgx/v5/pgtype":
		return t.Kind() != reflect.Interface && !strings.Contains(t.Name(), "[") && t.Name() != "CompositeFields"
	case path != "" && reflect.PointerTo(t).NumMethod() > 0:
		return false
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return isPlain(t.Elem(), depth+1)
	case reflect.Interface, reflect.Struct, reflect.Map:
		return false
	}
	return true
}
