package pgtext

import (
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
)

// query runs every query, direct or prepared.
func (c *conn) query(ctx context.Context, call backend.Call) (driver.Rows, error) {
	if request := source.RequestIn(ctx); request != nil {
		return c.serve(ctx, call, request)
	}
	return c.queryToScan(ctx, call)
}

func (c *conn) queryToScan(ctx context.Context, call backend.Call) (driver.Rows, error) {
	req := requestOf(ctx)
	w := c.watch(ctx, call.SQL, req.tags)
	conversion := c.conversionFor(req)
	mode := conversion.mode
	if mode == Native && !w.active() {
		return backend.Query(ctx, c.inner, call)
	}
	call.Native, call.ServerText = mode == Native, mode != Native && c.serverText
	call.Untouched = conversion.untouched
	call.LogsRows = w.entry != nil && c.log.LogsRows()
	call, err := prepareCall(ctx, call, mode, &w)
	var result backend.Rows
	if err == nil {
		result, err = c.session.Query(ctx, call)
	}
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	w.entry.KeepOpen()
	if call.LogsRows {
		w.entry.StartRows(result.Driver().Columns())
	}
	return &rows{source: result, conversion: conversion, watcher: w}, nil
}

// exec runs every statement that returns no rows, direct or prepared.
func (c *conn) exec(ctx context.Context, call backend.Call) (driver.Result, error) {
	req := requestOf(ctx)
	w := c.watch(ctx, call.SQL, req.tags)
	call, err := prepareCall(ctx, call, c.conversionFor(req).mode, &w)
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	if !w.active() {
		return backend.Exec(ctx, c.inner, call)
	}
	result, tag, err := c.session.Exec(ctx, call)
	var count int64
	if w.entry != nil && err == nil && result != nil {
		count, _ = result.RowsAffected() // a driver that has no count logs 0
	}
	w.finish(tag, count, err)
	return result, err
}

// prepareCall checks the mode and shows the arguments to the log. It returns the call to run.
func prepareCall(ctx context.Context, call backend.Call, mode Mode, w *watcher) (backend.Call, error) {
	if err := mode.check(); err != nil {
		return call, err
	}
	return w.send(ctx, call)
}
