//go:build !linux

package connect

import (
	"errors"
	"net"
)

func peerUID(*net.UnixConn) (uint32, error) { return 0, errors.New("it is supported only on Linux") }
