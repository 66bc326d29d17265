package main

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// A onceFlag is a flag that chooses the rows to read, and so must not lose one value to another. Other flags that
// take one value keep the last, which lets a script's caller override its defaults.
type onceFlag struct {
	value *string
	isSet bool
}

func (o *onceFlag) Set(text string) error {
	if o.isSet && text != *o.value {
		return errors.New("it is given twice, with different values")
	}
	*o.value = text
	o.isSet = true
	return nil
}

func (o *onceFlag) String() string { return *o.value }
func (o *onceFlag) Type() string   { return "string" }

func (f *exportFlags) addParam(value string) error {
	f.params = append(f.params, value)
	return nil
}

// An sqlSource is the SQL of one -c, -f or --query.
type sqlSource struct {
	flag   string
	isFile bool
	text   string // the SQL, or the file's name
}

// addSource adds to the list that -c and -f share, which keeps their order.
func (f *exportFlags) addSource(isFile bool) func(string) error {
	return func(text string) error {
		f.sources = append(f.sources, sqlSource{"-c", isFile, text})
		return nil
	}
}

func (f *exportFlags) setMaxBytes(text string) error {
	n, err := humanize.ParseBytes(text)
	// ParseBytes drops commas, and so would read 1,5GB as 15GB.
	if err != nil || n == 0 || n > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("want a size above zero, such as 500kB, 256MB or 1.5GiB")
	}
	f.maxBytes = int64(n)
	return nil
}
