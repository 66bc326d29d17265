package pgserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// StartPgBouncer runs PgBouncer on loopback in transaction mode until ctx ends, with two connections to the database
// that target names in key=value form. It keeps its settings in dir. wait returns once it has stopped.
func StartPgBouncer(ctx context.Context, dir, target string) (dsn string, wait func(), err error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // Debian's, which is not on an ordinary user's PATH
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	config := fmt.Sprintf("[databases]\npooled = %s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\n"+
		"auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nignore_startup_parameters = extra_float_digits\n", target, address.Port)
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	path := filepath.Join(dir, "pgbouncer.ini")
	if err := errors.Join(listener.Close(), os.WriteFile(path, []byte(config), 0o600)); err != nil {
		return "", nil, err
	}
	cmd := exec.CommandContext(ctx, program, "-q", path)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return "", nil, fmt.Errorf("cannot start PgBouncer (apt-get install pgbouncer): %w", err)
	}
	stopped := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(stopped)
	}()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String()); err == nil {
			dsn = fmt.Sprintf("host=127.0.0.1 port=%d dbname=pooled user=any sslmode=disable", address.Port)
			return dsn, func() { <-stopped }, conn.Close()
		}
		select {
		case <-stopped:
			return "", nil, errors.New("PgBouncer stopped before it took a connection")
		case <-time.After(10 * time.Millisecond):
		}
	}
}
