// Package unlinked tests a program that wraps pgx or lib/pq but has not imported pgxtext or pqtext, or that names
// a format without importing it. Its tests have a package of their own, since such an import anywhere in a test binary
// would spoil them.
package unlinked
