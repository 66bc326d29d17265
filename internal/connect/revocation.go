package connect

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// readRevocationLists reads sslcrl and sslcrldir, or else libpq's default file if it exists.
// libpq passes over a named file that it cannot read. Here that is an error, since a check was asked for.
func readRevocationLists(k keys) (lists []*x509.RevocationList, _ error) {
	var files []string
	if k["sslcrl"] != "" {
		files = append(files, k["sslcrl"])
	}
	if dir := k["sslcrldir"]; dir != "" {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if hashed, _ := filepath.Match("*.r[0-9]*", entry.Name()); hashed { // the pattern is valid
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
		if err != nil || len(files) == 0 {
			return nil, errors.Join(fmt.Errorf("sslcrldir %s has no revocation list with a name from openssl rehash", dir), err)
		}
	}
	if len(files) == 0 {
		name := userFile(".postgresql/root.crl", "root.crl")
		if _, err := os.Stat(name); err == nil {
			files = append(files, name)
		}
	}
	for _, name := range files {
		more, err := readRevocationFile(name)
		if err != nil {
			return nil, fmt.Errorf("cannot use sslcrl %s: %w", name, err)
		}
		lists = append(lists, more...)
	}
	return lists, nil
}

func readRevocationFile(name string) (lists []*x509.RevocationList, _ error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "X509 CRL" {
			list, err := x509.ParseRevocationList(block.Bytes)
			if err != nil {
				return nil, err
			}
			lists = append(lists, list)
		}
	}
	if len(lists) == 0 {
		return nil, errors.New("it holds no revocation list in PEM form")
	}
	return lists, nil
}

// checkNotRevoked has OpenSSL's rule: each certificate needs a current list from its issuer, and must not be on it.
func checkNotRevoked(chain []*x509.Certificate, lists []*x509.RevocationList) error {
	now := time.Now()
	for i, cert := range chain {
		issuer, covered := chain[min(i+1, len(chain)-1)], false // the root issues itself
		for _, list := range lists {
			if list.CheckSignatureFrom(issuer) != nil {
				continue
			}
			covered = covered || !now.Before(list.ThisUpdate) && (list.NextUpdate.IsZero() || now.Before(list.NextUpdate))
			for _, entry := range list.RevokedCertificateEntries {
				if entry.SerialNumber.Cmp(cert.SerialNumber) == 0 {
					return fmt.Errorf("the certificate of %s is revoked", cert.Subject)
				}
			}
		}
		if !covered {
			return fmt.Errorf("sslcrl has no current revocation list from %s", issuer.Subject)
		}
	}
	return nil
}
