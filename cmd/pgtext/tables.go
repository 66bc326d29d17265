package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// tableSpecs returns a spec for each -t and each --schema. The other flags apply to them all.
func (f *exportFlags) tableSpecs(vars psql.Variables, settings map[string]string) (specs []export.TableSpec, err error) {
	common := export.TableSpec{Args: f.params, Jobs: f.jobs, Snapshot: f.snapshot, Settings: settings, Exclude: f.excluded}
	if common.Columns, err = parseNameLists("columns", f.columns); err != nil {
		return nil, err
	}
	if common.Where, err = joinConditions(f.where, vars); err != nil {
		return nil, err
	}
	if f.given("shard") {
		i, n, _ := strings.Cut(f.shard, "/")
		common.Shard, _ = strconv.Atoi(i) // 0 on error, which Validate refuses
		if common.Shards, err = strconv.Atoi(n); err != nil || common.Shards < 1 {
			return nil, fmt.Errorf("--shard must look like 2/8, not %q", f.shard)
		}
	}
	for i, name := range slices.Concat(f.tables, f.schemas) {
		spec := common
		if i < len(f.tables) {
			spec.Name = name
		} else {
			spec.Schema = name
		}
		if err := spec.Validate(); err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// joinConditions returns the condition that all of the --where flags hold.
func joinConditions(flags []string, vars psql.Variables) (string, error) {
	var conditions []string
	for _, condition := range flags {
		condition, err := vars.Expand(condition)
		if err != nil {
			return "", fmt.Errorf("--where %w", err)
		}
		// Each is checked alone, since one such as "a) OR (b" would undo the others.
		alone := export.TableSpec{Name: "t", Where: condition, Args: make([]any, min(sqlscan.Parameters(condition), math.MaxUint16))}
		if err := alone.Validate(); err != nil {
			return "", err
		}
		if condition != "" {
			conditions = append(conditions, condition)
		}
	}
	if len(conditions) < 2 {
		return strings.Join(conditions, ""), nil
	}
	// Each gets lines of its own, since it may end in a comment.
	return "(\n" + strings.Join(conditions, "\n) AND (\n") + "\n)", nil
}

func (j *job) exportTables(ctx context.Context) (result export.Manifest, err error) {
	db := j.db.Pool
	if j.jobs > 1 && j.db.IsDirect(ctx) {
		ctx = tablescan.WithAlikeConnections(ctx)
	}
	if files, ok := j.files(); ok {
		return export.Tables(ctx, files, db, j.opts, j.specs...)
	}
	if names := j.partNames(); names != nil {
		result.Stats, err = export.TableFiles(ctx, names, db, j.opts, j.specs[0])
		return result, err
	}
	result.Stats, err = j.write(ctx, func(w io.Writer) (export.Stats, error) { return export.Table(ctx, w, db, j.opts, j.specs[0]) })
	return result, err
}
