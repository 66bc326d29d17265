package pgtext

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// An Option configures a wrapped driver. Of two that disagree, the later one counts.
type Option func(*config)

type config struct {
	mode       Mode
	hasMode    bool // the program has given a mode
	byteValues bool
	untouched  backend.Types // the columns that WithTextFor leaves out
	textFor    backend.Types // the types that it was given
	serverText bool
	logOptions *querylog.Options // nil if nothing is logged
}

// WithMode sets the [Mode]. In a connection string it is pgtext_mode=text|auto|native.
func WithMode(m Mode) Option {
	return func(c *config) {
		c.mode = m
		c.hasMode = true
	}
}

// WithByteValues makes [Text] mode hand text over as []byte, not as string, so that any and Scanners see bytes.
// If no mode is given, it selects Text. A Scanner must copy what it keeps.
// In a connection string it is pgtext_values=bytes.
//
// On Go 1.26 this lets Scan into a sql.RawBytes allocate nothing and tell the empty string from NULL.
// Go 1.27 does both without it.
func WithByteValues() Option {
	return func(c *config) { c.byteValues = true }
}

// WithServerText always asks the server for text, instead of encoding binary results on the client.
// It is slower, but needs no check of the zone data, and follows a function that changes TimeZone or DateStyle while
// its statement runs. It changes nothing where no value comes in binary, as on a mock, or for a Scan in [Native] mode,
// which keeps the driver's formats. In a connection string it is pgtext_server_text=on.
func WithServerText() Option {
	return func(c *config) { c.serverText = true }
}

func (c config) with(opts []Option) config {
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	return c
}

// check refuses options that could not take effect.
func (c config) check() error {
	const allTypes = backend.Types(Times | Integers | Floats | Bools)
	if c.textFor&^allTypes != 0 {
		return errors.New("pgtext: WithTextFor was given unknown types: want Times, Integers, Floats or Bools, joined with |")
	}
	return c.mode.check()
}

// dsnKeys has the function that reads each key's value.
var dsnKeys = map[string]func(key, value string) (Option, error){
	"pgtext_mode":        oneOf(modeNames[:], setMode),
	"pgtext_text_for":    parseTextFor,
	"pgtext_values":      oneOf([]string{"strings", "bytes"}, setByteValues),
	"pgtext_server_text": oneOf([]string{"off", "on", "false", "true", "0", "1"}, setServerText),
}

func setMode(c *config, position int)       { WithMode(Mode(position))(c) }
func setByteValues(c *config, position int) { c.byteValues = position == 1 }
func setServerText(c *config, position int) { c.serverText = position%2 == 1 } // each word for yes follows one for no

// oneOf reads a key that takes one of values. set gets the position of the value that was given.
func oneOf(values []string, set func(c *config, position int)) func(key, value string) (Option, error) {
	return func(key, value string) (Option, error) {
		i := slices.Index(values, strings.ToLower(value))
		if i < 0 {
			return nil, fmt.Errorf("pgtext: invalid %s %s: want one of %s", key, leadingWord(value), strings.Join(values, ", "))
		}
		return func(c *config) { set(c, i) }, nil
	}
}

// withDSN adds the options in a connection string to opts, and returns the rest of the string.
func withDSN(opts []Option, name string) ([]Option, string, error) {
	rest, settings := dsn.Split(name)
	opts = slices.Clip(opts)
	for _, s := range settings {
		parse, ok := dsnKeys[s.Key]
		if !ok {
			return nil, "", fmt.Errorf("pgtext: unknown connection string key %s: want one of %s",
				leadingWord(s.Key), strings.Join(slices.Sorted(maps.Keys(dsnKeys)), ", "))
		}
		opt, err := parse(s.Key, s.Value)
		if err != nil {
			return nil, "", err
		}
		opts = append(opts, opt)
	}
	return opts, rest, config{}.with(opts).check()
}

// leadingWord quotes s up to its first punctuation. After a slip such as a missing separator, the rest can be a password.
func leadingWord(s string) string {
	rest := strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
	if rest != "" {
		s = s[:len(s)-len(rest)] + "..."
	}
	return `"` + s + `"`
}
