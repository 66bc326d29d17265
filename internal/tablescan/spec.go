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
