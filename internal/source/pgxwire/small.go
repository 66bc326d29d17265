package pgxwire

import (
	"hash/maphash"
)

// Choosing binary columns costs a round trip and two looks at the settings, which is more than a small result gains.
// So a connection remembers which queries gave one, and asks for the server's text when the same one comes again.
// The query is still parsed afresh, and a wrong guess costs only speed.

// smallBytes is about what the server prints in the time that the choice takes.
const smallBytes = 16 << 10

var seed = maphash.MakeSeed()

// sizeKey stands for a query with its arguments. It is 0 for one that is always described. In a transaction, a setting
// may choose whose rows the same query gives. An argument of any other type may be encoded to suit its parameter.
func (p *plan) sizeKey() uint64 {
	q := &p.Query
	if !q.Verbatim || q.Describe || !p.opts.Describes() || p.opts.Rewriter != nil || !p.conn.Idle() {
		return 0
	}
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, q.SQL)
	maphash.WriteComparable(&h, q.Limit)
	for _, arg := range q.Args {
		switch arg.(type) {
		case string, int, int64:
			maphash.WriteComparable(&h, arg)
		default:
			return 0
		}
	}
	return h.Sum64()
}

// noteSize is told how many bytes the server has sent for the query, and whether that was all of its result.
func (p *plan) noteSize(bytes int, whole bool) {
	if p.key != 0 && whole && bytes <= smallBytes {
		p.conn.small.Put(p.key, true)
	} else {
		delete(p.conn.small, p.key)
	}
}
