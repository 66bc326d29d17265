package parquet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// numericStrings gathers the numeric columns that became STRINGs without the user asking for it.
// It is safe for concurrent use.
type numericStrings struct {
	mu    sync.Mutex
	names map[string]bool
}

// noteNumericString adds a column. table is empty for a query without a name.
func (n *numericStrings) noteNumericString(table, column string) {
	name := fmt.Sprintf("%q", column)
	if table != "" {
		name = table + "." + name
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names = map[string]bool{}
	}
	n.names[name] = true
}

// Notice implements format.Noticer.
func (n *numericStrings) Notice() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.names) == 0 {
		return ""
	}
	const maxNames = 20 // a large schema can have hundreds
	names := slices.Sorted(maps.Keys(n.names))
	list := strings.Join(names[:min(len(names), maxNames)], ", ")
	if len(names) > maxNames {
		list += fmt.Sprintf(" and %d more", len(names)-maxNames)
	}
	return "a numeric without a precision, or of more than 38 digits, is a STRING, in which 9 sorts after 10: give a precision and a scale " +
		"(--numeric-as-decimal, Options.DecimalPrecision) to get a DECIMAL for " + list
}
