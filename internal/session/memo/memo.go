// Package memo has a map for remembering answers, which no workload can make grow without bound.
package memo

// A Map is read as any map is, and written with Put. The zero Map is empty.
type Map[K comparable, V any] map[K]V

// Size is the most entries that a Map holds. Every time zone that the server knows fits.
const Size = 1024

// Put stores a value. A full Map first drops one entry at random, so a pass over more keys than fit still finds most.
func (m *Map[K, V]) Put(key K, value V) {
	if *m == nil {
		*m = Map[K, V]{}
	}
	if _, replaces := (*m)[key]; !replaces && len(*m) >= Size {
		for victim := range *m {
			delete(*m, victim)
			break
		}
	}
	(*m)[key] = value
}
