package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// tlsOverrides returns the keys that pgx needs in order to take the user's TLS settings. None weakens them.
func tlsOverrides(k keys) []dsn.Setting {
	var overrides []dsn.Setting
	override := func(key, value string) { overrides = append(overrides, dsn.Setting{Key: key, Value: value}) }

	mode, given := k["sslmode"]
	isWeak := !given || slices.Contains([]string{"disable", "allow", "prefer"}, mode)
	switch {
	case k["sslrootcert"] == "system" && (isWeak || mode == "require" || mode == "verify-ca"):
		override("sslmode", "verify-full")
	case isWeak && (strings.HasPrefix(k["requiressl"], "1") || k["sslnegotiation"] == "direct"):
		override("sslmode", "require")
	case mode == "verify-full" && k.rootFile() == "":
		override("sslrootcert", "system")
	}
	if sni := k["sslsni"]; sni != "" && sni != "1" { // libpq takes any value, where pgx takes only 0 and 1
		override("sslsni", "0")
	}
	for _, key := range []string{"ssl_min_protocol_version", "ssl_max_protocol_version"} {
		if strings.EqualFold(k[key], "TLSv1.0") { // lib/pq's spelling
			override(key, "TLSv1")
		}
	}
	return overrides
}

// rootFile returns the file of the authorities to trust, or "" if there is none.
func (k keys) rootFile() string {
	if k["sslrootcert"] == "system" {
		return ""
	}
	if k["sslrootcert"] != "" {
		return k["sslrootcert"]
	}
	name := userFile(".postgresql/root.crt", "root.crt")
	if _, err := os.Stat(name); err != nil {
		return ""
	}
	return name
}

// tlsMaterial adds two of libpq's checks that pgx lacks. A root certificate holds in every sslmode, even in allow and
// prefer, and revocation lists are read.
func (k keys) tlsMaterial(context.Context, pgconn.ConnectionInfo) (pgconn.TLSMaterial, error) {
	var roots *x509.CertPool // nil for the system's
	file := k.rootFile()
	switch {
	case file != "":
		text, err := os.ReadFile(file)
		if err != nil {
			return pgconn.TLSMaterial{}, fmt.Errorf("cannot read the CA file: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(text) {
			return pgconn.TLSMaterial{}, fmt.Errorf("the CA file %s holds no certificate in PEM form", file)
		}
	case k["sslrootcert"] == "system" || k["sslmode"] == "verify-full": // the system's authorities
	case k["sslmode"] == "verify-ca": // pgx refuses this too, in words for a programmer
		return pgconn.TLSMaterial{}, errors.New("sslmode=verify-ca needs the authority's certificate, in sslrootcert or " +
			"~/.postgresql/root.crt. To trust the system's authorities, use sslmode=verify-full")
	default:
		return pgconn.TLSMaterial{}, nil
	}
	lists, err := readRevocationLists(k, roots != nil)
	return pgconn.TLSMaterial{RootCAs: roots, VerifyConnection: verifier(roots, lists)}, err
}

// verifier checks the server's chain of certificates. pgx checks the host's name.
func verifier(roots *x509.CertPool, lists []*revocationList) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		opts := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			opts.Intermediates.AddCert(cert)
		}
		chains, err := state.PeerCertificates[0].Verify(opts)
		if err != nil || len(lists) == 0 {
			return err
		}
		return checkNotRevoked(chains[0], lists)
	}
}
