// Package tablescan reads tables as they were at one moment, on one connection or several. It knows no format: it
// hands its caller queries to run, and a transaction to run them in.
//
// One connection, the leader, locks the tables and then takes a snapshot, which is PostgreSQL's record of the
// transactions that had committed by then. It splits large tables into ranges of pages. Other connections, the
// helpers, import the snapshot and share the ranges with the leader. The leader needs none of them to finish.
//
// A snapshot covers rows, but not what a name means, which files a table has, or which partitions. The server always
// takes those from the present. So locks keep them from changing where they can, and each connection checks the rest
// before its rows count as right.
//
// Start with open.go, which finds and locks the tables. plan.go and query.go split them, and run.go shares the queries
// among the connections. depends.go decides which tables only the leader may read. changes.go checks for changes since
// the snapshot, each kind of which is in verdicts.go. masks.go refuses the specs that would let masked data out.
package tablescan
