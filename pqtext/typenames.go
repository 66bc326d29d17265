package pqtext

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
)

// nameTypes asks for the types' names and the result's Settings.
func (r *exportRows) nameTypes() (err error) {
	if r.result.Settings, err = source.AskSettings(r.ctx, r.session.Ask); err != nil || !r.canNest {
		return err
	}
	stmt, err := backend.Prepare(r.ctx, r.session.conn, r.call.SQL)
	if err != nil {
		return err
	}
	// lib/pq keeps the OIDs and modifiers to itself.
	var list []string
	if fields := reflect.ValueOf(stmt).Elem().FieldByName("colTyps"); fields.Kind() == reflect.Slice {
		for _, f := range fields.Seq2() {
			list = append(list, fmt.Sprintf("pg_catalog.format_type(%d, %d)", f.FieldByName("OID").Uint(), f.FieldByName("Mod").Int()))
		}
	}
	if err := stmt.Close(); err != nil || len(list) == 0 {
		return err
	}
	r.typeNames, err = r.session.Ask(r.ctx, "SELECT "+strings.Join(list, ", "))
	return err
}
