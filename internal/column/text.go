package column

// The types that always come as the server's text, but that something needs to tell apart.
var (
	// String stands for every type whose JSON is its text in quotes, such as an enum.
	String = define(Type{OID: 25, Name: "text"})
	JSON   = define(Type{OID: 114, Name: "json"})
	JSONB  = define(Type{OID: 3802, Name: "jsonb"})
	Money  = define(Type{OID: 790, Name: "money", aliases: []string{"790"}}) // pgx names it by its OID

	varchar = define(Type{OID: 1043, Name: "varchar"})
	bpchar  = define(Type{OID: 1042, Name: "bpchar"})
	sqlName = define(Type{OID: 19, Name: "name"})
)

// isText reports whether the type's binary form is its text. That matters for binary that nobody asked for: from a
// BINARY cursor, or after a column has changed its type behind a cached description.
func (t *Type) isText() bool {
	return t == String || t == varchar || t == bpchar || t == sqlName || t == JSON
}
