//go:build unix

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"
)

// tlsSettings makes a self-signed certificate, and returns the settings with which a throwaway server offers TLS.
func tlsSettings() (settings map[string]string, remove func(), err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), DNSNames: []string{"localhost"}}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, privateErr := x509.MarshalPKCS8PrivateKey(key)
	file, err := os.CreateTemp("", "pgtext-bench-*.pem")
	if err := errors.Join(certificateErr, privateErr, err); err != nil {
		return nil, nil, err
	}
	err = errors.Join(pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: private}), file.Close())
	if nobody, lookupErr := user.Lookup("nobody"); lookupErr == nil && os.Geteuid() == 0 { // the server then runs as nobody
		uid, _ := strconv.Atoi(nobody.Uid)
		err = errors.Join(err, os.Chown(file.Name(), uid, -1))
	}
	name := filepath.Clean(file.Name())
	return map[string]string{"ssl": "on", "ssl_cert_file": name, "ssl_key_file": name}, func() { _ = os.Remove(name) }, err
}
