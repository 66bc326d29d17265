//go:build !linux

package connect

import (
	"errors"
	"net"
	"os/user"
)

func peerOf(*net.UnixConn) (*user.User, error) { return nil, errors.New("only Linux supports it") }
