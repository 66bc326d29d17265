//go:build unix

package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"syscall"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// writeCertificate gives a throwaway server a self-signed certificate, under the names that it looks for.
func writeCertificate(_ context.Context, server embedded.InstanceInfo) (func(context.Context) error, error) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), DNSNames: []string{"localhost"}}
	owner, _ := must(os.Stat(server.DataDir)).Sys().(*syscall.Stat_t)
	for name, block := range map[string]*pem.Block{
		"server.crt": {Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))},
		"server.key": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		check(os.WriteFile(filepath.Join(server.DataDir, name), pem.EncodeToMemory(block), 0o600))
		check(os.Chown(filepath.Join(server.DataDir, name), int(owner.Uid), -1))
	}
	return nil, nil
}
