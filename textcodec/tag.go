package textcodec

// AppendTag appends a command tag, such as "SELECT 3", "INSERT 0 5" or "CREATE TABLE".
// It ignores rows for a command whose tag has no count.
func AppendTag(dst []byte, command string, rows uint64) []byte {
	// Appending a constant compiles to plain stores, where appending command would call memmove.
	switch command {
	case "SELECT":
		dst = append(dst, "SELECT "...)
	case "INSERT":
		dst = append(dst, "INSERT 0 "...) // the 0 once was the new row's OID
	case "UPDATE":
		dst = append(dst, "UPDATE "...)
	case "DELETE":
		dst = append(dst, "DELETE "...)
	case "MERGE", "FETCH", "MOVE", "COPY":
		dst = append(append(dst, command...), ' ')
	default:
		return append(dst, command...)
	}
	return AppendUint(dst, rows)
}
