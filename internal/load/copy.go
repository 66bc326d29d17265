package load

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

func hasRows(file export.ManifestFile) bool { return file.Rows > 0 }

// copyTables has a COPY for each file. Keys are checked when a statement ends, so a table that references itself has
// one for all its files.
func (l *loader) copyTables() error {
	_ = l.eachFile(func(file export.ManifestFile) error { l.diskBytes += file.Bytes; return nil })
	for _, t := range l.tables {
		together := 1
		if t.referencesItself {
			together = len(t.entry.Files)
		}
		for files := range slices.Chunk(t.entry.Files, together) {
			if err := l.copy(t, files); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) copy(t *table, files []export.ManifestFile) error {
	if !l.dialect.canFilter() && (slices.Contains(t.skip, true) || l.dialect.header && len(files) > 1) {
		return fmt.Errorf("%s cannot be loaded from the encoding %s: export it in UTF8", t.Name, l.dialect.encoding)
	}
	var rows int64
	for _, file := range files {
		rows += file.Rows
	}
	columns := make([]string, len(t.loaded))
	for i, name := range t.loaded {
		columns[i] = sqlscan.QuoteName(name)
	}
	in := &input{loader: l, table: t, files: files}
	before := l.progress.Rows
	var tag pgconn.CommandTag
	var err error
	if len(columns) > 0 {
		// Before PostgreSQL 15 the text format takes no header, so the input drops that.
		sql := fmt.Sprintf("COPY %s (%s) FROM STDIN (%s, HEADER %t)", t.Name, strings.Join(columns, ", "), l.dialect.options, in.passesHeader())
		tag, err = l.conn.PgConn().CopyFrom(l.ctx, in, sql)
	} else if _, err = io.Copy(io.Discard, in); err == nil { // COPY takes no empty list of columns
		tag, err = l.conn.Exec(l.ctx, fmt.Sprintf("INSERT INTO %s SELECT FROM pg_catalog.generate_series(1, %d)", t.Name, rows))
	}
	if in.stop(); err != nil {
		return in.explain(err)
	}
	if l.progress.Rows = before + rows; tag.RowsAffected() != rows {
		return fmt.Errorf("%s: %d rows went into %s, but the manifest says %d", describeFiles(files), tag.RowsAffected(), t.Name, rows)
	}
	return nil
}

// explain names the file, and the line if the server tells it. A bad row may come from damage, which it then names too.
func (in *input) explain(err error) error {
	files, place := in.files, ""
	server, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case in.err != nil && (!fromServer || server.Code == "57014"): // which is how the server answers a COPY that we fail
		files, err = files[len(in.opened)-1:][:1], atomicfile.WithoutPath(in.err)
	case fromServer:
		// The words around the number are in the server's language.
		if found := regexp.MustCompile(`COPY ` + regexp.QuoteMeta(in.table.BareName) + `\D+(\d+)`).FindStringSubmatch(server.Where); found != nil {
			line, _ := strconv.ParseInt(found[1], 10, 64)
			i := len(in.opened) - 1
			for i > 0 && in.opened[i].linesBefore >= line {
				i--
			}
			if i >= 0 {
				files, place = files[i:i+1], fmt.Sprint(", line ", line-in.opened[i].linesBefore+in.opened[i].headerLines)
			}
		}
	}
	if len(files) == 1 && in.ctx.Err() == nil {
		if damage := in.verify(in.ctx, files[0]); damage != nil && damage.Error() != err.Error() {
			err = fmt.Errorf("the file is damaged (%w): %w", atomicfile.WithoutPath(damage), err)
		}
	}
	return fmt.Errorf("%s%s: %w", describeFiles(files), place, err)
}

func describeFiles(files []export.ManifestFile) string {
	if len(files) == 1 {
		return strconv.Quote(files[0].Path)
	}
	return fmt.Sprintf("one of %q to %q", files[0].Path, files[len(files)-1].Path)
}
