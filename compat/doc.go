// Package compat has only tests, of pgtext under the libraries that applications put above a driver.
// It is a module of its own, so that pgtext does not depend on them.
package compat
