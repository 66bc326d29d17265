// Package unlinked tests a program that wraps pgx or lib/pq but has not imported pgxtext or pqtext.
// Its tests have a package of their own, since importing either anywhere in a test binary would spoil them.
package unlinked
