// Package secret keeps passwords out of logs and messages. It goes by looks alone, and hides too much rather than
// too little. Every function takes time in proportion to the length of its text.
//
// A secret name contains, in any case, password, passwd, passphrase, pwd, secret, token, credential, api_key,
// access_key or private_key (the last three also without the underscore). Or it has pass, pw, crypt, encrypt or
// decrypt with no letter on either side.
//
// In free text, a secret starts
//   - after a secret name and an equals sign, a quote that opens an SQL literal, or JSON's colon and quote;
//   - after the colon in user:password@, with or without a URL's scheme;
//   - after the first colon in a URL's host part, even with no @, since the server cuts names to 63 bytes.
//     Only a plain port is let through, and not in a postgres URL;
//   - at a URL's user, if there is no colon, since that is where access tokens go;
//   - after -W.
//
// A statement is sensitive if it has a secret name or a secret anywhere, even in a literal or a comment. There is no
// telling which value goes where, so all its quoted literals and all its arguments count as secrets.
package secret

import "strings"

var (
	nameParts = [256][]string{
		'a': {"apikey", "api_key", "accesskey", "access_key"},
		'c': {"credential"},
		'p': {"password", "passwd", "passphrase", "pwd", "privatekey", "private_key"},
		's': {"secret"},
		't': {"token"},
	}
	nameWords = [256][]string{'c': {"crypt"}, 'd': {"decrypt"}, 'e': {"encrypt"}, 'p': {"pass", "pw"}}
)

// Named reports whether text, such as a column's name, has a secret name in it.
func Named(text string) bool {
	for i := range len(text) {
		first := text[i] | 0x20
		for _, part := range nameParts[first] {
			if hasPrefixFold(text[i:], part) {
				return true
			}
		}
		for _, word := range nameWords[first] {
			if hasPrefixFold(text[i:], word) && !isLetter(byteAt(text, i-1)) && !isLetter(byteAt(text, i+len(word))) {
				return true
			}
		}
	}
	return false
}

// hasPrefixFold reports whether s starts with prefix, which is in lower case, ignoring the case of s.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if s[i]|0x20 != prefix[i]|0x20 {
			return false
		}
	}
	return true
}

// byteAt returns 0 for a position outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func isLetter(c byte) bool   { return c|0x20-'a' < 26 }
func isDigit(c byte) bool    { return c-'0' <= 9 }
func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c >= 0x80 }

const spaces = " \t\r\n\f\v"

// before returns s up to the first of the given bytes, or all of it.
func before(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}
