package source

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
)

// A Stopper is a driver's connection that needs help to stop.
type Stopper interface {
	// Cut ends any call that is waiting for the network. It may be called from any goroutine.
	Cut()
	// Cancelling returns nil, or a channel that is closed once the cancel request that the driver is sending is out.
	Cancelling() <-chan struct{}
}

// A Handle is what the wrapper and an export share about one connection. An export gets it from a probe, since
// database/sql hides the driver's connection, and other wrappers may stand in between.
//
// The wrapper also gives database/sql its ResetSession and IsValid, which decide whether the connection is used again.
type Handle struct {
	Stopper    Stopper                // nil for a driver that needs no help
	Resetter   driver.SessionResetter // the driver's, or nil
	Validators []driver.Validator     // the driver's and the session's, if they have one
	Pipelines  bool                   // it can run a Query that is Several
	Mock       bool

	dropped    atomic.Bool                     // an export has given the connection up
	cancelling atomic.Pointer[<-chan struct{}] // what Stopper.Cancelling returned in IsValid
}

// ResetSession implements driver.SessionResetter. It checks again what IsValid has, since another wrapper may hide that.
func (h *Handle) ResetSession(ctx context.Context) error {
	if h.dropped.Load() {
		return driver.ErrBadConn
	}
	return h.Resetter.ResetSession(ctx)
}

// IsValid implements driver.Validator. It keeps a closed connection out of the pool, where it would be handed to a
// waiting query. database/sql gives a query three connections at most, so on a full pool that query could fail.
func (h *Handle) IsValid() bool {
	// This is the last moment at which the connection is surely not someone else's, and so may be asked.
	if h.Stopper != nil {
		if sent := h.Stopper.Cancelling(); sent != nil {
			h.noteCancelling(sent)
		}
	}
	for _, validator := range h.Validators {
		if !validator.IsValid() {
			return false
		}
	}
	return !h.dropped.Load()
}

// noteCancelling is apart from IsValid so that only a closed connection costs an allocation.
func (h *Handle) noteCancelling(sent <-chan struct{}) { h.cancelling.Store(&sent) }
