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
		call.InTx = c.inTx
		return c.serve(ctx, call, request)
	}
	return c.queryToScan(ctx, call)
}

func (c *conn) queryToScan(ctx context.Context, call backend.Call) (driver.Rows, error) {
	req := requestOf(ctx)
	w := c.watch(ctx, call.SQL, req.tags)
	conversion := c.conversionFor(req)
	call.Native = conversion.scope == textForNone
	// A mock's rows always go through the Session, which takes their tag off them.
	if call.Native && !w.active() && !c.handle.Mock {
		return backend.Query(ctx, c.inner, call)
	}
	call.ServerText = !call.Native && c.serverText
	call.Untouched = conversion.untouched
	call.LogsRows = w.entry != nil && c.log.LogsRows()
	call, err := prepareCall(ctx, call, req.mode, &w)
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
	call, err := prepareCall(ctx, call, req.mode, &w)
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	if !c.session.HasTags() { // a driver of which nothing is known does not tell of a transaction either
		c.inTx = backend.InTxAfter(call.SQL, c.inTx)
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

// prepareCall checks the context's mode and shows the arguments to the log. It returns the call to run.
func prepareCall(ctx context.Context, call backend.Call, mode Mode, w *watcher) (backend.Call, error) {
	if err := mode.check(); err != nil {
		return call, err
	}
	return w.send(ctx, call)
}
