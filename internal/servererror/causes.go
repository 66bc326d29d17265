package servererror

import (
	"regexp"
	"strings"
)

// IsTimeout reports whether the server has cancelled a statement because it ran out of time.
func IsTimeout(err error) bool {
	// The code is the same for a cancel request. Only the message tells them apart, and only in English.
	const queryCanceled = "57014"
	return Code(err) == queryCanceled && !strings.Contains(err.Error(), "user request")
}

// doubtful matches the codes that do not say whether a COMMIT went through: none at all, a lost connection as a
// pooler reports it, a shutdown, a fault of the server's, and statement_completion_unknown.
var doubtful = regexp.MustCompile(`^($|08|57|58|XX|40003)`)

// MayHaveCommitted reports whether a COMMIT that failed with err may have gone through all the same.
func MayHaveCommitted(err error) bool { return doubtful.MatchString(Code(err)) }
