//go:build linux

package connect

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var check = pgtest.Check

// A site is two servers of the test's own and the files that a client needs for them. Server "a" has TLS, and
// sockets in dir and in the abstract namespace. Server "b" has neither, and is read-only.
type site struct {
	t     *testing.T
	dir   string
	owner *user.User // of the servers' processes
	// expand replaces $DIR, $A and $B (the ports), $OWNER (of the sockets) and $ABSTRACT in a case's text.
	expand func(string) string
}

func newSite(t *testing.T) *site {
	dir, err := os.MkdirTemp("/tmp", "pgtext-") // short enough for a socket, and open to the server's user
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	s := &site{t: t, dir: dir}
	if s.owner, err = user.Current(); os.Geteuid() == 0 {
		s.owner, err = user.Lookup("nobody")
	}
	check(t, err)

	s.writeCertificates()
	a, admin := s.start("a", map[string]string{
		"ssl": "on", "ssl_cert_file": dir + "/server.crt", "ssl_key_file": dir + "/server.key", "ssl_ca_file": dir + "/ca.crt",
	}, "CREATE ROLE carol LOGIN", "CREATE ROLE tina LOGIN PASSWORD 'pw'", "CREATE ROLE trusted LOGIN", "CREATE DATABASE alice", "CREATE DATABASE other")
	const rules = "hostssl all carol all cert\nhostssl all tina all scram-sha-256\nhost all tina all reject\n" +
		"host all trusted all trust\nhost all all all scram-sha-256\n"
	check(t, os.WriteFile(strings.TrimSpace(admin.CSV("SELECT current_setting('hba_file')")), []byte(rules), 0o600))
	admin.Run("SELECT pg_reload_conf()")
	b, _ := s.start("b", map[string]string{}, "ALTER ROLE alice SET default_transaction_read_only = on")

	abstract := "@" + filepath.Base(dir)
	s.relay(dir, a)
	s.relay(abstract, a)
	me, err := user.Current()
	check(t, err)
	s.expand = strings.NewReplacer("$DIR", dir, "$ABSTRACT", abstract, "$A", a, "$B", b, "$OWNER", me.Username).Replace
	return s
}

func (s *site) start(name string, settings map[string]string, setup ...string) (port string, admin pgtest.Oracle) {
	settings["cluster_name"] = name
	server, err := pgserver.Start(0, settings)
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, server.Close()) })
	admin = pgtest.NewOracle(s.t, server.DSN)
	for _, sql := range append([]string{"CREATE ROLE alice LOGIN PASSWORD 'pw'", "CREATE DATABASE shop"}, setup...) {
		admin.Run(sql)
	}
	config, err := pgconn.ParseConfig(server.DSN)
	check(s.t, err)
	return fmt.Sprint(config.Port), admin
}

// relay gives a server a socket, which a throwaway one lacks. The server sees its clients come from 127.0.0.2.
func (s *site) relay(dir, port string) {
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "unix", dir+"/.s.PGSQL."+port)
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, listener.Close()) })
	pipe := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either side may hang up
	}
	go func() {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := dialer.DialContext(s.t.Context(), "tcp", "127.0.0.1:"+port)
			if err != nil {
				s.t.Error(err, client.Close())
				return
			}
			go pipe(server, client)
			go pipe(client, server)
		}
	}()
}

func (s *site) write(name, text string, mode os.FileMode) {
	path := filepath.Join(s.dir, name)
	check(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(s.t, os.WriteFile(path, []byte(text), mode))
}

func (s *site) writePEM(name, kind string, der []byte, err error) {
	check(s.t, err)
	mode := os.FileMode(0o644)
	if kind == "PRIVATE KEY" {
		mode = 0o600
	}
	s.write(name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})), mode)
}

type identity struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// issue writes file.crt and file.key. With no issuer it makes an authority.
func (s *site) issue(file, name string, serial int64, issuer *identity) *identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(s.t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), BasicConstraintsValid: true,
	}
	if issuer == nil {
		template.IsCA, template.KeyUsage, issuer = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign, &identity{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.cert, key.Public(), issuer.key)
	s.writePEM(file+".crt", "CERTIFICATE", der, err)
	cert, err := x509.ParseCertificate(der)
	check(s.t, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	s.writePEM(file+".key", "PRIVATE KEY", der, err)
	return &identity{cert, key}
}

func (s *site) writeCertificates() {
	ca, stranger := s.issue("ca", "ca", 1, nil), s.issue("stranger", "stranger", 1, nil)
	s.issue("server", "db.test", 2, ca)
	s.issue("carol", "carol", 3, ca)
	uid, err := strconv.Atoi(s.owner.Uid)
	check(s.t, err)
	check(s.t, os.Chown(s.dir+"/server.key", uid, -1))

	list := func(file string, issuer *identity, revoked int64, valid time.Duration) {
		start := time.Now().Add(-time.Hour)
		der, err := x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
			Number: big.NewInt(1), ThisUpdate: start, NextUpdate: start.Add(valid),
			RevokedCertificateEntries: []x509.RevocationListEntry{{SerialNumber: big.NewInt(revoked), RevocationTime: start}},
		}, issuer.cert, issuer.key)
		s.writePEM(file, "X509 CRL", der, err)
	}
	list("good.crl", ca, 99, 2*time.Hour)
	list("revoked.crl", ca, 2, 2*time.Hour)
	list("expired.crl", ca, 99, time.Minute)
	list("stranger.crl", stranger, 99, 2*time.Hour)
	list("revoking-home/.postgresql/root.crl", ca, 2, 2*time.Hour)
	list("good-lists/ca.crl", ca, 99, 2*time.Hour)
	list("revoked-lists/ca.crl", ca, 2, 2*time.Hour)
	s.openssl("rehash good-lists revoked-lists")

	// Go writes only version 2.
	s.write("ca.cnf", "[ca]\ndefault_ca=c\n[c]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=1\nprivate_key=ca.key\ncertificate=ca.crt\n", 0o600)
	s.write("index", "", 0o600)
	s.openssl("ca -config ca.cnf -gencrl -out good-v1.crl")
	s.openssl("ca -config ca.cnf -revoke server.crt")
	s.openssl("ca -config ca.cnf -gencrl -out revoked-v1.crl")
}

func (s *site) openssl(args string) {
	cmd := exec.CommandContext(s.t.Context(), "openssl", strings.Fields(args)...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("this test needs openssl (apt-get install openssl): %v\n%s", err, out)
	}
}
