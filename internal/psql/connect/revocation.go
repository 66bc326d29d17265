package connect

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A revocationList has crypto/x509's older type, since the newer one refuses the version 1 lists that OpenSSL writes
// when it keeps no CRL number.
type revocationList = pkix.CertificateList

// readRevocationLists reads sslcrl and sslcrldir. Without them it reads libpq's default file, which goes with a file of
// root certificates and not with the system's. A file that cannot be used is an error, since it might have listed the
// server's certificate.
func readRevocationLists(k keys, hasRootFile bool) (lists []*revocationList, _ error) {
	var files []string
	defaultFile := userFile(".postgresql/root.crl", "root.crl")
	if k["sslcrl"] != "" {
		files = append(files, k["sslcrl"])
	} else if _, err := os.Stat(defaultFile); k["sslcrldir"] == "" && hasRootFile && !errors.Is(err, os.ErrNotExist) {
		files = append(files, defaultFile)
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
	for _, name := range files {
		inFile, err := readRevocationFile(name)
		if err != nil {
			return nil, fmt.Errorf("cannot use sslcrl %s: %w", name, err)
		}
		lists = append(lists, inFile...)
	}
	return lists, nil
}

func readRevocationFile(name string) (lists []*revocationList, _ error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "X509 CRL" {
			continue
		}
		list, err := x509.ParseDERCRL(block.Bytes) //nolint:staticcheck // see revocationList
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	if len(lists) == 0 {
		return nil, errors.New("it holds no revocation list in PEM form")
	}
	return lists, nil
}

// checkNotRevoked has OpenSSL's rule: each certificate needs a current list from its issuer, and must not be on it.
func checkNotRevoked(chain []*x509.Certificate, lists []*revocationList) error {
	now := time.Now()
	for i, cert := range chain {
		issuer := chain[min(i+1, len(chain)-1)] // the root issues itself
		covered := false
		for _, list := range lists {
			if issuer.CheckCRLSignature(list) != nil { //nolint:staticcheck // see revocationList
				continue
			}
			signed := list.TBSCertList
			expired := !signed.NextUpdate.IsZero() && !now.Before(signed.NextUpdate)
			if !expired && !now.Before(signed.ThisUpdate) {
				covered = true
			}
			for _, entry := range signed.RevokedCertificates {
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
