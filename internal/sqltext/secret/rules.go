package secret

// Rules say what counts as a secret. The zero Rules are those in the package's comment.
type Rules struct {
	harmless []string // names that only look secret
}

// Allow makes names count as harmless wherever they stand whole, in any case.
func (r *Rules) Allow(names ...string) {
	for _, name := range names {
		if hasSecretName(name) {
			r.harmless = append(r.harmless, name)
		}
	}
}

// Named reports whether text, such as a column's name, has a secret name in it.
func (r Rules) Named(text string) bool { return hasSecretName(r.withoutHarmless(text)) }

// withoutHarmless overwrites the letters of the harmless names in text. Everything keeps its position.
func (r Rules) withoutHarmless(text string) string {
	if len(r.harmless) == 0 {
		return text
	}
	continuesName := func(i int) bool { return isNameByte(byteAt(text, i)) || byteAt(text, i) == '$' }
	masked := []byte(text)
	for start := range len(text) {
		if continuesName(start - 1) {
			continue
		}
		for _, name := range r.harmless {
			if end := start + len(name); hasPrefixFold(text[start:], name) && !continuesName(end) {
				overwriteLetters(masked[start:end])
			}
		}
	}
	return string(masked)
}

func overwriteLetters(name []byte) {
	for i, c := range name {
		if isNameByte(c) {
			name[i] = '_'
		}
	}
}
