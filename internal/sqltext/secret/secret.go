// Package secret keeps passwords out of logs and messages. It goes by looks alone, and hides too much rather than
// too little. Every function takes time in proportion to the length of its text.
//
// A secret name contains, in any case, password, passwd, passphrase, pwd, secret, token, credential, api_key,
// access_key or private_key (the last three also with a hyphen or nothing for the underscore). Or it has pass, pw, crypt, encrypt or
// decrypt with no letter on either side. But tokens beside a word for counting, as in max_tokens, is none.
//
// In free text, a secret starts
//   - after a secret name and an equals sign, or a quote that opens an SQL literal;
//   - after a secret name and a colon, at a string, an array or an object of JSON's, or at such a value as Go prints it;
//   - after the colon in user:password@, with or without a URL's scheme;
//   - after the first colon in a URL's host part, even with no @, since the server cuts names to 63 bytes.
//     Only a plain port is let through, and not in a postgres URL;
//   - at a URL's user, if there is no colon, since that is where access tokens go;
//   - after -W;
//   - at a bytea in hex whose bytes hold a secret.
//
// A statement is sensitive if it has a secret name or a secret, even in a literal, or a secret in a comment. There is no
// telling which value goes where, so all its quoted literals and all its arguments count as secrets.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	nameParts = []string{
		"password", "passwd", "passphrase", "pwd", "secret", "token", "credential",
		"apikey", "api_key", "accesskey", "access_key", "privatekey", "private_key", "api-key", "access-key", "private-key",
	}
	nameWords = []string{"pass", "pw", "crypt", "encrypt", "decrypt"}
)

func hasSecretName(text string) bool {
	lower := strings.ToLower(text)
	if strings.Contains(lower, "tokens") {
		lower = strings.ToLower(tokensName.ReplaceAllStringFunc(text, withoutCounts))
	}
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if slices.Contains(nameWords, word) {
			return true
		}
	}
	return slices.ContainsFunc(nameParts, func(part string) bool { return strings.Contains(lower, part) })
}

var (
	tokensName = regexp.MustCompile(`(?i)\w*tokens\w*`)
	// tokensWord finds a name's first "tokens" with the words beside it, whether underscores or capitals part them.
	tokensWord = regexp.MustCompile(`([A-Z]?[a-z]*?|[A-Z]*?)_*((?i:tokens))_*([A-Z]?[a-z]+|[A-Z]*)`)

	countsBefore = strings.Fields("total max min num number count sum avg prompt completion input output reasoning cached remaining estimated n")
	countsAfter  = strings.Fields("used spent limit left in out per") // these alone could also say which tokens they are
)

// withoutCounts drops the word tokens from a name in which it is a count, as in the use of a language model.
func withoutCounts(name string) string {
	m := tokensWord.FindStringSubmatchIndex(name)
	before, after := strings.ToLower(name[m[2]:m[3]]), strings.ToLower(name[m[6]:m[7]])
	isCount := slices.Contains(countsBefore, before) || after == "count" || after == "total"
	if before == "" && (slices.Contains(countsBefore, after) || slices.Contains(countsAfter, after)) {
		isCount = true
	}
	if isCount {
		return name[:m[4]] + "_" + name[m[5]:]
	}
	return name
}

func hasPrefixFold(s, prefix string) bool {
	return strings.EqualFold(s[:min(len(s), len(prefix))], prefix)
}

// byteAt returns 0 for a position outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c) || c == '_' || c >= utf8.RuneSelf
}

const spaces = " \t\r\n\f\v"

// before returns s up to the first of the given bytes, or all of it.
func before(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}
