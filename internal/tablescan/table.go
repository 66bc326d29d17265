package tablescan

// A Table is one table of a Scan, or one named query.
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

	// These say what is selected.
	relation
	spec            *Spec
	inSchema        bool        // a Spec selects its schema, even if another names it
	only            bool        // its children are left out
	exclusion       exclusion   // that of its spec
	otherExclusions []exclusion // those of the other specs that select it

	// These come from the catalog.
	columns      map[string]attribute // by name
	selected     []string             // the columns to read; nil for *
	queryTypes   []string             // the types of a named query's columns
	hasUserTypes bool                 // some column has a type that is not built in
	members      []*member            // the table itself, and then the partitions and children that are read through it
	leftOut      []*member            // its other partitions and children
	pages        int64                // in all the members
	locks        int                  // how many a query on it takes
	loadsAfter   []*Table             // those that its foreign keys lead to
	hasNamesake  bool                 // a member of the Scan in another schema has the same name

	// These say what its filter, its policies, its view or its query lead to.
	dependsOn    dependence
	hasSubquery  bool // a query or a user's function, either of which may read other tables
	maySetConfig bool // code that may change a setting

	// These say how it is read.
	explanation   *explanation // nil if the server was not asked for its plan
	plainPlan     bool         // that plan has nothing but plain scans of its members
	namesMembers  bool         // its queries name each member, rather than read through the table
	serverStart   string       // when the server started, if its queries check the table's name; see ifSameTable
	whyLeaderOnly string       // why no helper may read it, or ""
	ranges        pageRanges
	groups        [][]*member // if set, range i is these whole partitions
}

// IsNamed reports whether a Spec has named the table, rather than its schema.
func (t *Table) IsNamed() bool { return t.spec.Schema == "" }
