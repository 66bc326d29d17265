// Package pgtext wraps a database/sql driver so that it gives PostgreSQL's own text for values and command tags.
//
// Most programs import a package that registers a wrapped driver, and change the name that they open:
//
//	import _ "github.com/pgtext/pgtext/pgxtext" // or pqtext, and "pgtext-pq"
//
//	db, err := sql.Open("pgtext", dsn)
//
// A value scanned into a string is then byte for byte what COPY prints for it in that session. NULL stays NULL,
// and a bytea stays its bytes. On Go 1.27 a time.Time or a Scanner gets what it got before. On Go 1.26 an application
// that has those needs [Native] mode. [WithTextFor] converts only some types.
//
// [CaptureTag] gives a statement's command tag, and [WithLogger] a query log that can be replayed.
// Package [github.com/pgtext/pgtext/export] writes whole results as CSV, JSON and other formats.
//
// # Connection string keys
//
// These keys override the options. They work in a URL and in the key=value form, and the driver never sees them.
//
//	pgtext_mode=text|auto|native   see WithMode
//	pgtext_text_for=times,integers see WithTextFor
//	pgtext_values=strings|bytes    see WithByteValues
//	pgtext_server_text=off|on      see WithServerText
package pgtext
