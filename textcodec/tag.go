package textcodec

// AppendTag appends a command tag, such as "SELECT 3", "INSERT 0 5" or "CREATE TABLE".
// It ignores rows for a command whose tag has no count.
func AppendTag(dst []byte, command string, rows uint64) []byte {
	if start := len(dst); len(command) == 6 && cap(dst)-start >= 9 && int64(rows) >= 0 {
		// A mix of the four common commands would mispredict a switch, so the first letter picks from a table.
		word := uint64(command[0]) | uint64(command[1])<<8 | uint64(command[2])<<16 | uint64(command[3])<<24 |
			uint64(command[4])<<32 | uint64(command[5])<<40
		if common := &commonTags[word%8]; word == common.text&(1<<48-1) && common.length > 0 {
			// The eighth byte is spoilt for all but INSERT, but a digit of the count then covers it.
			dst = dst[:start+common.length]
			le.PutUint64(dst[start:start+8], common.text)
			dst[len(dst)-1] = ' '
			return AppendInt(dst, int64(rows))
		}
	}
	dst = append(dst, command...)
	switch command {
	case "INSERT":
		return AppendUint(append(dst, " 0 "...), rows) // the 0 once was the new row's OID
	case "SELECT", "UPDATE", "DELETE", "MERGE", "FETCH", "MOVE", "COPY":
		return AppendUint(append(dst, ' '), rows)
	}
	return dst
}

// commonTags holds what comes before the count: its first eight bytes, and its length.
var commonTags = [8]struct {
	text   uint64
	length int
}{
	'S' % 8: {le.Uint64([]byte("SELECT 0")), 7},
	'I' % 8: {le.Uint64([]byte("INSERT 0")), 9},
	'U' % 8: {le.Uint64([]byte("UPDATE 0")), 7},
	'D' % 8: {le.Uint64([]byte("DELETE 0")), 7},
}
