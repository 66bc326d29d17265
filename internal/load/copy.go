package load

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
)

// A destination is a table that files are copied to: one of the target's, or a temporary one.
type destination struct {
	name     string // as SQL spells it
	bareName string // as the server's errors spell it
	columns  []string
	skip     []bool // for each field of the files, whether it is dropped
	// freeze spares later readers the work of marking the rows as committed. The table must just have been truncated.
	freeze bool
	// discard has the server read the rows and keep none.
	discard bool
}

// copyTable has a COPY for each file. Keys are checked when a statement ends, so a table that references itself has
// one for all its files.
func (l *loader) copyTable(t *table) error {
	to := destination{name: t.Name, bareName: t.BareName, columns: t.loaded, skip: t.skip}
	to.freeze = t.truncated && t.Kind == ordinaryTable
	if t.referencesItself {
		return l.copy(to, t.entry.Files)
	}
	return l.copyEach(to, t.entry.Files)
}

func (l *loader) copyEach(to destination, files []export.ManifestFile) error {
	for one := range slices.Chunk(files, 1) {
		if err := l.copy(to, one); err != nil {
			return err
		}
	}
	return nil
}

// copy sends the files in one statement.
func (l *loader) copy(to destination, files []export.ManifestFile) error {
	mustFilter := slices.Contains(to.skip, true) || l.dialect.header && len(files) > 1
	if mustFilter && !l.dialect.canFilter() {
		return fmt.Errorf("%s cannot be loaded from the encoding %s: export it in UTF8", describeFiles(files), l.dialect.encoding)
	}
	var rows int64
	for _, file := range files {
		rows += file.Rows
	}
	in := &input{feed: l.Feed, ctx: l.ctx, dialect: l.dialect, skip: to.skip, files: files, meter: &l.meter}
	if to.discard {
		in.meter = &meter{}
	}
	tag, err := l.send(to, in, rows)
	in.stop()
	if err != nil {
		return in.explain(shorten(err), to.bareName)
	}
	if !to.discard && tag.RowsAffected() != rows {
		return fmt.Errorf("%s: %d rows went into %s, but the manifest says %d", describeFiles(files), tag.RowsAffected(), to.name, rows)
	}
	return nil
}

func (l *loader) send(to destination, in *input, rows int64) (pgconn.CommandTag, error) {
	if len(to.columns) == 0 {
		// COPY takes no empty list of columns. The files are still read, for their hashes.
		if _, err := io.Copy(io.Discard, in); err != nil {
			return pgconn.CommandTag{}, err
		}
		return l.conn.Exec(l.ctx, fmt.Sprintf("INSERT INTO %s SELECT FROM pg_catalog.generate_series(1, %d)", to.name, rows))
	}
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN (%s, HEADER %t, FREEZE %t)",
		to.name, columnList("", to.columns), l.dialect.options, in.passesHeader(), to.freeze)
	if to.discard {
		sql += " WHERE false"
	}
	return l.conn.PgConn().CopyFrom(l.ctx, in, sql)
}

// queryCanceled is how the server answers a COPY that the client has failed.
const queryCanceled = "57014"

// A fileError is an error in loading files, with their names and perhaps a line.
type fileError struct {
	place string
	err   error
}

func (e *fileError) Error() string { return e.place + ": " + e.err.Error() }

func (e *fileError) Unwrap() error { return e.err }

// explain names the file, and the line if the server tells it. A bad row may come from damage, which it then names too.
func (in *input) explain(err error, table string) error {
	files, line := in.files, ""
	server, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case in.err != nil && (!fromServer || server.Code == queryCanceled):
		last := len(in.opened) - 1
		files = files[last : last+1]
		err = atomicfile.WithoutPath(in.err)
	case fromServer:
		if i, number, ok := in.locate(server.Where, table); ok {
			files = files[i : i+1]
			line = fmt.Sprint(", line ", number)
		}
	}
	if len(files) == 1 && in.ctx.Err() == nil {
		damage := in.feed.verify(in.ctx, files[0])
		if damage != nil && damage.Error() != err.Error() {
			return fmt.Errorf("%s%s: the file is damaged (%w): %w", describeFiles(files), line, atomicfile.WithoutPath(damage), err)
		}
	}
	return &fileError{place: describeFiles(files) + line, err: err}
}

// locate returns the file and the line that the context of a server's error points to.
func (in *input) locate(context, table string) (file int, line int64, ok bool) {
	// The words around the number are in the server's language.
	found := regexp.MustCompile(`COPY ` + regexp.QuoteMeta(table) + `\D+(\d+)`).FindStringSubmatch(context)
	if found == nil || len(in.opened) == 0 {
		return 0, 0, false
	}
	line, _ = strconv.ParseInt(found[1], 10, 64)
	file = len(in.opened) - 1
	for file > 0 && in.opened[file].linesBefore >= line {
		file--
	}
	return file, line - in.opened[file].linesBefore + in.opened[file].headerLines, true
}

func describeFiles(files []export.ManifestFile) string {
	if len(files) == 1 {
		return strconv.Quote(files[0].Path)
	}
	return fmt.Sprintf("one of %q to %q", files[0].Path, files[len(files)-1].Path)
}
