package tablescan

import "strings"

// collect returns f of each element.
func collect[E, R any](elements []E, f func(E) R) []R {
	results := make([]R, len(elements))
	for i, element := range elements {
		results[i] = f(element)
	}
	return results
}

// filter returns the elements for which keep is true, in a new slice.
func filter[E any](elements []E, keep func(E) bool) (kept []E) {
	for _, element := range elements {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// array returns the text of an array, which every driver can send in every mode.
func array(elements []string) string {
	quoted := collect(elements, func(e string) string { return `"` + elementEscaper.Replace(e) + `"` })
	return "{" + strings.Join(quoted, ",") + "}"
}
