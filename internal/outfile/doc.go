// Package outfile writes files that appear whole or not at all.
//
// A [File] is written under a temporary name beside its target, and compressed if its name asks for that. A [Set]
// renames its files once all are whole. A [Feed] is a set whose names come from a pattern: it cuts each table into
// [Parts], clears away those of the last run, and publishes a manifest last.
//
// renameio syncs, closes and renames a file in one step, which suits only the journal. A set closes thousands of files
// long before it renames the first.
package outfile
