package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// readSpecs makes a spec for each -t, --schema and --query. --columns and --where are for the first two.
func (j *job) readSpecs(vars psql.Variables) (err error) {
	common := export.TableSpec{Jobs: j.jobs, Snapshot: j.snapshot, Settings: j.txSettings, Exclude: j.excluded, ExcludeColumns: j.excludedColumns}
	params := &psql.Params{Values: j.params}
	if common.Columns, err = parseNameLists("columns", j.columns); err != nil {
		return err
	}
	if common.Where, err = joinConditions(j.where, vars); err != nil {
		return err
	}
	if common.Where, common.Args, err = params.Bind(common.Where); err != nil {
		return err
	}
	if j.given("shard") {
		i, n, _ := strings.Cut(j.shard, "/")
		common.Shard, _ = strconv.Atoi(i) // 0 on error, which Validate refuses
		if common.Shards, err = strconv.Atoi(n); err != nil || common.Shards < 1 {
			return fmt.Errorf("--shard must look like 2/8, not %q", j.shard)
		}
	}
	for _, selected := range j.selected {
		spec := common
		if spec.Name, spec.Schema = selected.name, selected.schema; selected.query != nil {
			spec.Columns, spec.Where = nil, ""
			if spec.Query, spec.Args, err = j.readNamedQuery(*selected.query, vars, params); err != nil {
				return err
			}
		}
		if err := spec.Validate(); err != nil {
			return err
		}
		j.specs = append(j.specs, spec)
	}
	return params.CheckUsed()
}

func (j *job) readNamedQuery(source sqlSource, vars psql.Variables, params *psql.Params) (sql string, args []any, _ error) {
	script, err := j.readScript(vars, source)
	if err == nil {
		err = script.Alone()
	}
	if err != nil {
		return "", nil, err
	}
	script.Query.SQL, args, err = params.Bind(script.Query.SQL)
	j.named = append(j.named, script.Query)
	return script.Query.SQL, args, err
}

// joinConditions returns the condition that all of the --where flags hold.
func joinConditions(flags []string, vars psql.Variables) (string, error) {
	var conditions []string
	for _, condition := range flags {
		condition, err := vars.Expand(condition)
		if err != nil {
			return "", fmt.Errorf("--where: %w", err)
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
