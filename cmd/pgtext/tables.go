package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// readSpecs makes a spec for each -t, --schema and --query.
func (j *job) readSpecs(vars psql.Variables) error {
	params := &psql.Params{Values: j.params}
	common, err := j.commonSpec(vars, params)
	if err != nil {
		return err
	}
	for _, selected := range j.selected {
		spec := common
		spec.Name = selected.name
		spec.Schema = selected.schema
		if selected.query != nil {
			// A named query has its own columns and filter.
			spec.Columns = nil
			spec.Where = ""
			spec.Query, spec.Args, err = j.readNamedQuery(*selected.query, vars, params)
			if err != nil {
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

// commonSpec returns what the flags say of every table.
func (j *job) commonSpec(vars psql.Variables, params *psql.Params) (spec export.TableSpec, err error) {
	spec = export.TableSpec{
		Jobs:           j.jobs,
		Snapshot:       j.snapshot,
		Settings:       j.txSettings,
		Exclude:        j.excluded,
		ExcludeColumns: j.excludedColumns,
	}
	spec.Columns, err = parseNameLists("columns", j.columns)
	if err != nil {
		return spec, err
	}
	where, err := joinConditions(j.where, vars)
	if err != nil {
		return spec, err
	}
	spec.Where, spec.Args, err = params.Bind(where)
	if err != nil {
		return spec, err
	}
	if j.given("shard") {
		spec.Shard, spec.Shards, err = parseShard(j.shard)
	}
	return spec, err
}

func parseShard(text string) (shard, shards int, _ error) {
	before, after, _ := strings.Cut(text, "/")
	shard, shardErr := strconv.Atoi(before)
	shards, shardsErr := strconv.Atoi(after)
	if shardErr != nil || shardsErr != nil || shards < 1 {
		return 0, 0, fmt.Errorf("--shard must look like 2/8, not %q", text)
	}
	return shard, shards, nil
}

func (j *job) readNamedQuery(source sqlSource, vars psql.Variables, params *psql.Params) (sql string, args []any, _ error) {
	script, err := j.readScript(vars, source)
	if err != nil {
		return "", nil, err
	}
	if err := script.Alone(); err != nil {
		return "", nil, err
	}
	query := script.Query
	query.SQL, args, err = params.Bind(query.SQL)
	if err != nil {
		return "", nil, err
	}
	j.named = append(j.named, query)
	return query.SQL, args, nil
}

// joinConditions returns the condition that all of the --where flags hold.
func joinConditions(flags []string, vars psql.Variables) (string, error) {
	var conditions []string
	for _, flag := range flags {
		condition, err := vars.Expand(flag)
		if err != nil {
			return "", fmt.Errorf("--where: %w", err)
		}
		if isBlank(condition) {
			return "", errors.New("--where is empty: for all rows, leave it out or give --where true")
		}
		// Each is checked alone, since one such as "a) OR (b" would undo the others.
		args := make([]any, min(sqlscan.Parameters(condition), math.MaxUint16))
		alone := export.TableSpec{Name: "t", Where: condition, Args: args}
		if err := alone.Validate(); err != nil {
			return "", err
		}
		conditions = append(conditions, condition)
	}
	if len(conditions) < 2 {
		return strings.Join(conditions, ""), nil
	}
	// Each gets lines of its own, since it may end in a comment.
	return "(\n" + strings.Join(conditions, "\n) AND (\n") + "\n)", nil
}

func (j *job) exportTables(ctx context.Context) (result export.Manifest, err error) {
	// The pool is the command's own, so its connections are alike unless a pooler shares them with other clients.
	alike := j.jobs > 1 && j.db.IsDirect(ctx)
	for i := range j.specs {
		j.specs[i].AlikeConnections = alike
	}

	db := j.db.Pool
	writeTable := func(w io.Writer) (export.Stats, error) { return export.Table(ctx, w, db, j.opts, j.specs[0]) }
	switch {
	case j.isFeed():
		result, err = export.Tables(ctx, j.files(), db, j.opts, j.specs...)
	case j.toStdout():
		result.Stats, err = writeTable(stdout{})
	case j.outputHas(partMark):
		result.Stats, err = export.TableFiles(ctx, []string{j.output}, db, j.opts, j.specs[0])
	default:
		result.Stats, err = j.files().Write(ctx, writeTable)
	}
	return result, err
}
