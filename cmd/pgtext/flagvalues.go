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

// A singleValue is a flag that chooses the rows to read, and so must not lose one value to another. Other flags that
// take one value keep the last, which lets a script's caller override its defaults.
type singleValue struct {
	value string
	isSet bool
}

func (v *singleValue) Set(text string) error {
	if v.isSet && text != v.value {
		return errors.New("it is given twice, with different values")
	}
	v.value, v.isSet = text, true
	return nil
}

func (v *singleValue) String() string { return v.value }
func (*singleValue) Type() string     { return "string" }

// An sqlSource is one -c or -f.
type sqlSource struct {
	isFile bool
	text   string // the SQL, or the file's name
}

// An sqlFlag adds to a list that -c and -f share, which keeps their order.
type sqlFlag struct {
	list   *[]sqlSource
	isFile bool
}

func (f sqlFlag) Set(text string) error {
	*f.list = append(*f.list, sqlSource{f.isFile, text})
	return nil
}

func (sqlFlag) String() string { return "" }
func (sqlFlag) Type() string   { return "stringArray" }

// A byteSize is a flag such as 256MB or 1GiB.
type byteSize int64

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	// ParseBytes drops commas, and so would read 1,5GB as 15GB.
	if err != nil || n == 0 || n > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("want a size above zero, such as 500kB, 256MB or 1.5GiB")
	}
	*s = byteSize(n)
	return nil
}

func (*byteSize) String() string { return "" }
func (*byteSize) Type() string   { return "size" }
