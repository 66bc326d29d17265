package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// checkDeferred has the server check now what it would check at the commit, so that the error can name the files.
func (l *loader) checkDeferred() error {
	err := l.exec("SET CONSTRAINTS ALL IMMEDIATE")
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	for _, t := range l.tables {
		if slices.Contains(t.MemberNames, server.SchemaName+"."+server.TableName) {
			return fmt.Errorf("%s: %w", describeFiles(t.entry.Files), err)
		}
	}
	return err
}

// An unvalidatedConstraint is one that is NOT VALID: new rows must obey it, but the source's old ones need not.
// It is named as in the server's error, where a NOT NULL constraint has only its column, and a domain's no table.
type unvalidatedConstraint struct{ Table, Name, Column string }

const unvalidatedSQL = `
SELECT COALESCE(relname, ''), CASE WHEN attname IS NULL THEN conname ELSE '' END, COALESCE(attname, '')
FROM pg_constraint LEFT JOIN pg_class c ON c.oid = conrelid
LEFT JOIN pg_attribute ON contype = 'n' AND attrelid = conrelid AND attnum = conkey[1]
WHERE NOT convalidated AND (contypid <> 0 OR conrelid IN (SELECT unnest($1::oid[])))`

// findUnvalidated reads them beforehand, since no query can follow an error.
func (l *loader) findUnvalidated() (err error) {
	l.unvalidated, err = query[unvalidatedConstraint](l, unvalidatedSQL, l.members())
	return err
}

// explainUnvalidated adds the way out to the error of a constraint that is NOT VALID.
func (l *loader) explainUnvalidated(err error) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !slices.Contains(l.unvalidated, unvalidatedConstraint{server.TableName, server.ConstraintName, server.ColumnName}) {
		return err
	}
	return fmt.Errorf("%w; the constraint is NOT VALID, so the source's older rows may break it: "+
		"make the tables with pg_dump --section=pre-data, load, and then add the constraints with pg_dump --section=post-data", err)
}
