//go:build !go1.27

package pgtext

// seesDestinations says whether database/sql tells a driver what a column is scanned into.
const seesDestinations = false
