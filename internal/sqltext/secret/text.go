package secret

import "strings"

// In is [Rules.In] with no harmless names.
func In(text string) bool { return Rules{}.In(text) }

// Hide is [Rules.Hide] with no harmless names.
func Hide(message string) string { return Rules{}.Hide(message) }

// In reports whether free text, such as an argument or a cell, holds a secret.
func (r Rules) In(text string) bool {
	if !strings.ContainsAny(text, signs) {
		return false
	}
	found := false
	r.find(text, func(int, int) bool {
		found = true
		return false
	})
	return found
}

// signs has a byte of each pattern that find knows. Most values have none of them, and need no search.
const signs = `=%'"$@/W\{[`

// Hide replaces the secrets in a message with ***. A password can hold any character, so it is taken to run to the
// end of the message or, if it stands in double quotes or backquotes, to the message's last quote of that kind.
func (r Rules) Hide(message string) string {
	lastQuote := map[byte]int{'"': strings.LastIndexByte(message, '"'), '`': strings.LastIndexByte(message, '`')}
	var b strings.Builder
	done := 0            // message[:done] has been copied or hidden
	seen, quote := 0, -1 // the last quote in message[:seen]
	r.find(message, func(word, start int) bool {
		if i := strings.LastIndexAny(message[seen:word], "\"`"); i >= 0 {
			quote = seen + i
		}
		seen = word
		end := len(message)
		if opensQuote(message, quote) && lastQuote[message[quote]] > start {
			end = lastQuote[message[quote]]
		}
		if start > done {
			b.WriteString(message[done:start] + "***")
		}
		done = max(done, end)
		return done < len(message)
	})
	return b.String() + message[done:]
}

func opensQuote(s string, i int) bool { return i == 0 || i > 0 && s[i-1] == ' ' }

// find calls found for each secret until it returns false. It gives the positions of the word that announces the
// secret, and of the secret itself.
func (r Rules) find(text string, found func(word, start int) bool) {
	text = r.withoutHarmless(text)
	lastAt := strings.LastIndexByte(text, '@')
	runEnd := 0   // the first space, quote or @ after the last colon, kept so that many colons cost one search
	compound := 0 // where a name with hyphens starts, such as api-key
	for word := 0; word < len(text); word++ {
		if !isNameByte(text[word]) {
			continue
		}
		end := word
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		name, rest := text[word:end], text[end:]
		if byteAt(text, word-1) != '-' || !isNameByte(byteAt(text, word-2)) {
			compound = word
		}
		start := -1
		switch {
		case name[0] == 'x' && byteAt(text, word-1) == '\\' && r.inBytes(decodeHex(name[1:])):
			start = word + 1
		case name[0] == 'W' && byteAt(text, word-1) == '-' && !isNameByte(byteAt(text, word-2)) && byteAt(text, word+1) > ' ':
			start = word + 1
		case strings.HasPrefix(rest, "://"):
			scheme := text[max(0, end-32):end]
			if n := inURL(rest[3:], lastAt > end, strings.Contains(strings.ToLower(scheme), "postgres")); n >= 0 {
				start = end + 3 + n
			}
		case byteAt(rest, 0) == ':' && byteAt(rest, 1) != ':' && lastAt > end:
			if runEnd <= end {
				runEnd = end + len(before(rest, spaces+`"@`))
			}
			if runEnd > end+1 && byteAt(text, runEnd) == '@' {
				start = end + 1
			}
		}
		if n := valueAfterName(rest); start < 0 && n >= 0 && hasSecretName(text[compound:end]) {
			start = end + n
		}
		if start >= 0 && !found(word, start) {
			return
		}
		word = end
	}
}

// valueAfterName returns where a value starts in the text that follows a name, or -1 if none does.
func valueAfterName(s string) int {
	unquoted := strings.TrimLeft(s, `\"`)
	rest := strings.TrimLeft(unquoted, spaces)
	switch {
	case rest == "":
		return -1
	case rest[0] == '=':
		return len(s) - len(rest) + 1
	case hasPrefixFold(rest, "%3d"): // an equals sign in a URL
		return len(s) - len(rest) + 3
	case rest[0] == '\'', rest[0] == '$', hasPrefixFold(rest, "e'"), hasPrefixFold(rest, "u&'"):
		return len(s) - len(rest)
	case rest[0] == ':':
		value := rest[1:]
		if len(unquoted) < len(s) { // only JSON, whose names are quoted, has a space here
			value = strings.TrimLeft(value, spaces+`\`)
			if isDigit(byteAt(value, 0)) { // such as a PIN
				return len(s) - len(value)
			}
		} else if len(rest) < len(s) {
			return -1
		}
		if n := afterOpening(value); n >= 0 {
			return len(s) - len(value) + n
		}
	}
	return -1
}

// afterOpening returns the position after the quote or bracket that opens a value, or -1 if s starts with no such value.
// A Go type may come first, as in sql.NullString{.
func afterOpening(s string) int {
	i := 0
	for isNameByte(byteAt(s, i)) || byteAt(s, i) == '.' {
		i++
	}
	if next := byteAt(s, i); next == '[' || next == '{' || next == '"' && i == 0 {
		return i + 1
	}
	return -1
}

// inURL returns where a secret starts in the text that follows "://", or -1 if none does.
func inURL(s string, atFollows, postgres bool) int {
	authority := before(s, spaces+"/")
	colon := strings.IndexByte(authority, ':')
	switch {
	case colon < 0 && strings.Contains(authority, "@"):
		return 0
	case colon < 0:
		return -1
	}
	port := before(authority[colon+1:], "\"'`?#,)")
	if !atFollows && !postgres && port != "" && len(port) <= 5 && strings.Trim(port, "0123456789") == "" {
		return -1
	}
	return colon + 1
}
