// Package conformance has only tests. They run the whole library against a real PostgreSQL, and compare it with
// what the server prints and with what the bare drivers do.
package conformance
