package connect

import (
	"errors"
	"fmt"
	"net"
	"os/user"
	"syscall"
)

func peerOf(socket *net.UnixConn) (*user.User, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var peer *syscall.Ucred
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := errors.Join(controlErr, err); err != nil {
		return nil, err
	}
	return user.LookupId(fmt.Sprint(peer.Uid))
}
