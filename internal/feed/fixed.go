package feed

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// OpenNames returns a feed of one table, which is spread over files with these names. Each has a Table of its own.
// Unless it fails, Discard must be called.
func OpenNames(ctx context.Context, names []string) (*Feed, []*Table, error) {
	f := newFeed(ctx, nil)
	if err := f.addNames(names); err != nil {
		f.Discard()
		return nil, nil, err
	}
	return f, f.tables, nil
}

func (f *Feed) addNames(names []string) error {
	var targets []atomicfile.Target
	for _, name := range names {
		target, err := f.target(name)
		if err != nil {
			return err
		}
		// The set refuses two names that lead to one path. Hard links and descriptors have different paths, so check here.
		if slices.ContainsFunc(targets, func(other atomicfile.Target) bool { return os.SameFile(other.Old, target.Old) }) {
			return target.Fail(atomicfile.ErrSameFile)
		}
		targets = append(targets, target)
	}
	if err := CheckUnlisted(names, ""); err != nil {
		return err
	}
	access := atomicfile.AccessOf(names...)
	for _, name := range names {
		t := &Table{Name: name, feed: f, fixedName: name, access: access, alone: len(names) == 1}
		f.tables = append(f.tables, t)
		if err := t.start(); err != nil {
			return err
		}
	}
	return nil
}

// PartNames returns the names of one table's parts, to be given to [OpenNames]. The pattern has no {table}.
// It refuses the parts of an earlier run that these would not replace.
func PartNames(ctx context.Context, pattern string, parts int) ([]string, error) {
	f, err := Open(ctx, Layout{Pattern: pattern}, nil)
	if err != nil {
		return nil, err
	}
	defer f.Discard()
	f.tables = []*Table{{}} // one table, whose name is not in the pattern
	_, err = f.findEarlier(func(_, number string) bool {
		part, _ := strconv.Atoi(number)
		return 1 <= part && part <= parts && number == partNumber(part, parts)
	})
	if err != nil {
		return nil, err
	}
	names := make([]string, parts)
	for i := range names {
		names[i] = filepath.Clean(strings.ReplaceAll(pattern, PartMark, partNumber(i+1, parts)))
	}
	return names, nil
}
