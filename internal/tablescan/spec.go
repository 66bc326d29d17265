package tablescan

// A Spec says what to read of a table, or of each table in some schemas. Its fields are those of export.TableSpec,
// and have been validated.
type Spec struct {
	Name, Schema  string
	Exclude       []string
	Columns       []string
	Where, Query  string
	Args          []any
	Shard, Shards int
}

// Options hold for all the tables of a Scan.
type Options struct {
	// Jobs is the most connections to read on.
	Jobs int
	// Parts, if set, is how many Tasks each table gets. Otherwise each page range is a Task.
	Parts int
	// Snapshot and Settings are as in TxOptions.
	Snapshot string
	Settings map[string]string
	// ExcludeColumns has the patterns of all the specs.
	ExcludeColumns []string
	// AlikeConnections says that all the pool's connections have run the same statements, so that a policy or a
	// function finds the same settings on each. Only a program that owns the pool can know that.
	AlikeConnections bool
	// Describe asks for what a manifest tells: the Scan's Snapshot, Database and Sequences, and the keys of its Tables.
	Describe bool
	// InOrder has the tables read in the order of the specs, rather than the largest first.
	InOrder bool
}

// A Table is one table of a Scan.
type Table struct {
	// Name is qualified and quoted by the server, so it is safe in SQL.
	Name string
	// Index is its place among the Scan's Tables.
	Index int
	// Serial says why the table is read by one query although it was to be split. Otherwise it is empty.
	Serial string
	// Tasks is how many Tasks the table has, which is at least one.
	Tasks int
	// PrimaryKey has columns, and References the names of the tables that its foreign keys lead to.
	PrimaryKey, References []string

	relation
	spec            *Spec
	exclusion       exclusion            // its spec's
	otherExclusions []exclusion          // those of the specs whose selection of the table does not count
	columns         map[string]attribute // by name
	selected        []string             // the columns to read; nil for *
	hasUserTypes    bool                 // some column has a type that is not built in
	queryTypes      []string
	loadsAfter      []*Table

	inSchema bool      // a Spec has selected its schema, so no policy may filter it unasked
	only     bool      // its children are left out
	members  []*member // the table itself, and then the partitions and children that are read through it
	leftOut  []*member // its other partitions and children
	pages    int64     // in all the members
	locks    int       // how many a query on it takes

	explanation  *explanation // nil if the server was not asked
	hasNamesake  bool         // a member of the Scan in another schema has its name
	plain        bool         // the server's plan for it has been seen to be plain scans of local tables
	direct       bool         // its queries name each member, rather than read through the table
	guarded      string       // the server's start time, if its queries check that they have found the right table
	dependsOn    dependence
	hasSubquery  bool   // its filter, policy or view leads to a query or to a user's function
	maySetConfig bool   // its SQL leads to code that may change a setting
	whyAlone     string // why only the leader may read it, or ""
	ranges       pageRanges
	hands        [][]*member // if set, range i is these whole partitions
}

// IsNamed reports whether a Spec has named the table, rather than its schema.
func (t *Table) IsNamed() bool { return t.spec.Schema == "" }
