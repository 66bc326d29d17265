package column

import "bytes"

// The types that always come as the server's text, but that something needs to tell apart.
var (
	// String stands for every type whose JSON is its text in quotes, such as an enum.
	String = define(Type{OID: 25, Name: "text", arrayOID: 1009})
	JSON   = define(Type{OID: 114, Name: "json", arrayOID: 199, textToJSON: jsonTextToJSON, isJSON: true})
	JSONB  = define(Type{OID: 3802, Name: "jsonb", arrayOID: 3807, textToJSON: jsonTextToJSON, isJSON: true})
	Money  = define(Type{OID: 790, Name: "money", arrayOID: 791})

	varchar = define(Type{OID: 1043, Name: "varchar", arrayOID: 1015})
	bpchar  = define(Type{OID: 1042, Name: "bpchar", arrayOID: 1014})
	sqlName = define(Type{OID: 19, Name: "name", arrayOID: 1003})
)

// The other built-in types are listed so that a JSON export need not ask the catalog about them.
func init() {
	define(Type{OID: 22, Name: "int2vector", arrayOID: 1006, textToJSON: vectorToJSON(Int2)})
	define(Type{OID: 30, Name: "oidvector", arrayOID: 1013, textToJSON: vectorToJSON(OID)})
	for _, t := range []struct {
		name          string
		oid, arrayOID uint32
	}{
		{"char", 18, 1002}, {"cstring", 2275, 1263}, {"refcursor", 1790, 2201}, {"unknown", 705, 0}, {"void", 2278, 0},
		{"xml", 142, 143}, {"jsonpath", 4072, 4073}, {"bit", 1560, 1561}, {"varbit", 1562, 1563},
		{"tsvector", 3614, 3643}, {"tsquery", 3615, 3645}, {"gtsvector", 3642, 3644},
		{"path", 602, 1019}, {"polygon", 604, 1027},
		{"tid", 27, 1010}, {"xid8", 5069, 271}, {"pg_lsn", 3220, 3221}, {"aclitem", 1033, 1034},
		{"pg_snapshot", 5038, 5039}, {"txid_snapshot", 2970, 2949},
		{"regclass", 2205, 2210}, {"regcollation", 4191, 4192}, {"regconfig", 3734, 3735}, {"regdictionary", 3769, 3770},
		{"regnamespace", 4089, 4090}, {"regoper", 2203, 2208}, {"regoperator", 2204, 2209}, {"regproc", 24, 1008},
		{"regprocedure", 2202, 2207}, {"regrole", 4096, 4097}, {"regtype", 2206, 2211},
		{"oid8", 6437, 6442}, {"regdatabase", 6490, 6491}, // from PostgreSQL 19 on
		{"pg_node_tree", 194, 0}, {"pg_ndistinct", 3361, 0}, {"pg_dependencies", 3402, 0}, {"pg_mcv_list", 5017, 0},
		{"pg_brin_bloom_summary", 4600, 0}, {"pg_brin_minmax_multi_summary", 4601, 0},
	} {
		define(Type{OID: t.oid, Name: t.name, arrayOID: t.arrayOID})
	}
}

// isText reports whether the type's binary form is its text. That matters for binary that nobody asked for: from a
// BINARY cursor, or after a column has changed its type behind a cached description.
func (t *Type) isText() bool {
	return t == String || t == varchar || t == bpchar || t == sqlName || t == JSON
}

// vectorToJSON is for int2vector and oidvector. Their text is numbers with spaces between, and to_json takes them
// for arrays.
func vectorToJSON(elem *Type) AppendFunc {
	return func(e *Encoder, dst, text []byte) (_ []byte, err error) {
		dst = append(dst, '[')
		for more := len(text) > 0; more; {
			var number []byte
			number, text, more = bytes.Cut(text, []byte{' '})
			dst, err = elem.textToJSON(e, e.pieces.spill(dst), number)
			if err != nil {
				return dst, err
			}
			if more {
				dst = append(dst, ',')
			}
		}
		return append(dst, ']'), nil
	}
}
