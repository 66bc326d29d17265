package main

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// refuseRepeats makes it an error to give two values to a flag that holds one. pflag would keep only the last.
// It must be called after all flags have been added.
func refuseRepeats(cmd *cobra.Command) {
	var repeated []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if kind := flag.Value.Type(); kind != "bool" && kind != "stringArray" {
			flag.Value = &singleValue{Value: flag.Value, onRepeat: func() { repeated = append(repeated, flag.Name) }}
		}
	})
	// An error from Set would do too, but pflag quotes the value, which may be a connection string.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if len(repeated) > 0 {
			return errors.New("--" + repeated[0] + " is given twice, with different values: it takes one")
		}
		return nil
	}
}

type singleValue struct {
	pflag.Value
	first    *string
	onRepeat func()
}

func (v *singleValue) Set(text string) error {
	if v.first == nil {
		v.first = &text
	} else if text != *v.first {
		v.onRepeat()
	}
	return v.Value.Set(text)
}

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
