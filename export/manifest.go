package export

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/pgtext/pgtext/internal/feed"
)

// A Manifest describes the files of one run. [Files.Manifest] stores it as JSON, which encoding/json reads back into
// this type. Later releases only add keys.
type Manifest struct {
	// Version is 1.
	Version int `json:"version"`
	// StartedAt is when the export was called, by the client's clock, to the second.
	StartedAt time.Time `json:"started_at"`
	// Format is the format's name in the command, such as "csv".
	Format string `json:"format"`
	// Options are those that a reader of the files needs, such as "delimiter". Each is a string or a bool.
	Options map[string]any `json:"options"`
	// Settings are those of the session that change how a value prints, such as TimeZone and extra_float_digits.
	Settings map[string]string `json:"settings"`
	// Database is the one that the tables come from. It is nil for a query, and in a manifest that lacks the key.
	Database *ManifestDatabase `json:"database,omitempty"`
	// Snapshot says which transactions the tables' rows come from, as pg_current_snapshot prints it.
	Snapshot string          `json:"snapshot,omitempty"`
	Tables   []ManifestTable `json:"tables"`
	// Sequences are those of the exported schemas, and those that the tables own or draw on, as far as the role may
	// read them.
	Sequences []ManifestSequence `json:"sequences,omitempty"`
	// Types has the parts of each column's type that a user has made of other types, by its name: "numeric(12,2)" for a
	// domain over that, or "text, date" for a composite type. They tell a load whether a type of the same name differs.
	Types map[string]string `json:"types,omitempty"`

	// Stats are those of the whole run. They are not stored.
	Stats Stats `json:"-"`
}

// A ManifestDatabase identifies a database without saying how to reach it. A standby or a physical clone has the same
// identity as its original.
type ManifestDatabase struct {
	Name string `json:"name"`
	OID  uint32 `json:"oid"`
	// SystemIdentifier is the cluster's, in decimal, from pg_control_system. It is "" if the role may not read it.
	SystemIdentifier string `json:"system_identifier,omitempty"`
}

// A ManifestTable describes the rows of one table or query.
type ManifestTable struct {
	// Name is the schema and the name as SQL spells them, or "query".
	Name    string           `json:"name"`
	Columns []ManifestColumn `json:"columns"`
	Rows    int64            `json:"rows"`
	// PrimaryKey has the names of the key's columns, in its order.
	PrimaryKey []string `json:"primary_key,omitempty"`
	// References has the names of the tables that its foreign keys lead to, spelled as Name is.
	References []string `json:"references,omitempty"`
	// Filtered says that rows may have been left out, by a Where, a shard, row security, an excluded partition, a query
	// in the table's place, Options.Edit or Options.Limit.
	Filtered bool `json:"filtered,omitempty"`
	// Masked says that a query has taken the table's place, or that Columns or ExcludeColumns has left a column out.
	Masked bool `json:"masked,omitempty"`
	// Edited says that Options.Edit saw the rows. Rows may be missing, and a cell may be changed or hold any text.
	Edited bool `json:"edited,omitempty"`
	// Truncated says that Options.Limit left rows out.
	Truncated bool `json:"truncated,omitempty"`
	// Children has the names of the tables that inherit from this one, at any depth, and whose rows are among its own.
	// A query in the table's place counts as having the rows of them all. Partitions are not listed.
	Children []string `json:"children,omitempty"`
	// OmittedPartitions has the names of the partitions whose rows are not among the table's, because they were excluded
	// or a query has taken their place.
	OmittedPartitions []string `json:"omitted_partitions,omitempty"`
	// Files are in the order of their names. There is at least one.
	Files []ManifestFile `json:"files"`

	// Serial is [Stats.Serial] for this table. It is not stored.
	Serial string `json:"-"`
}

// A ManifestColumn describes one column.
type ManifestColumn struct {
	// Name is the column's name in the database.
	Name string `json:"name"`
	// Header is its name in the files, if Options.Headers has renamed it.
	Header string `json:"header,omitempty"`
	// Type is as SQL spells it, such as numeric(12,2).
	Type string `json:"type"`
	// Nullable says whether the column can be NULL. It is nil if that is not known, as for a query.
	Nullable *bool `json:"nullable,omitempty"`
}

// A ManifestSequence is the state of a sequence, as setval takes it.
type ManifestSequence struct {
	// Name is the schema and the name as SQL spells them.
	Name      string `json:"name"`
	LastValue int64  `json:"last_value"`
	// IsCalled says that LastValue has been given out. Otherwise it is the next value.
	IsCalled bool `json:"is_called"`
}

// A ManifestFile describes one file.
type ManifestFile struct {
	// Path has forward slashes, and is relative to the manifest's folder. If no manifest is stored, it is relative to
	// the last folder of the pattern that has no {table} or {part}.
	Path string `json:"path"`
	// Rows does not count the header.
	Rows int64 `json:"rows"`
	// Bytes and SHA256, in hexadecimal, are those of the file on the disk, so after any compression.
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Paths returns the path of each file, in order. It fails for a manifest that a loader must not act on: one of a later
// version, one that lacks its tables or their files, or one with a path that leaves its folder.
func (m Manifest) Paths() ([]string, error) {
	var tables [][]string
	if m.Tables != nil { // a manifest may list no tables, but may not lack the key
		tables = make([][]string, len(m.Tables))
	}
	for i, table := range m.Tables {
		for _, file := range table.Files {
			tables[i] = append(tables[i], file.Path)
		}
	}
	return feed.Paths(m.Version, tables)
}

func (m Manifest) encode() ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m)
	return b.Bytes(), err
}
