package connect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// tightenTLS adds libpq's checks to each of pgx's attempts that uses TLS.
func tightenTLS(config *pgconn.Config, h host, k keys) error {
	least, leastErr := tlsVersion(k, "ssl_min_protocol_version")
	most, mostErr := tlsVersion(k, "ssl_max_protocol_version")
	if err := errors.Join(leastErr, mostErr); err != nil {
		return err
	}
	if most != 0 && least > most {
		return errors.New("ssl_min_protocol_version is greater than ssl_max_protocol_version")
	}
	attempts := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		attempts = append(attempts, fallback.TLSConfig)
	}
	for _, c := range attempts {
		if c == nil {
			continue
		}
		c.MinVersion, c.MaxVersion = least, most
		checksName := !c.InsecureSkipVerify
		switch {
		case checksName && h.address != "" && h.forPgx() == h.address && h.name != h.address:
			return errors.New("sslmode=verify-full needs a name to check the certificate against: give host as well as hostaddr")
		case c.RootCAs == nil && k["sslmode"] == "verify-ca":
			// pgx would trust the system's authorities, and so a certificate that anybody can get for a name of their own.
			return errors.New("sslmode=verify-ca needs the authority's certificate, in sslrootcert or ~/.postgresql/root.crt. " +
				"To trust the system's authorities, use sslmode=verify-full")
		case c.RootCAs != nil || checksName:
			lists, err := readRevocationLists(k, c.RootCAs != nil && k["sslrootcert"] != "system")
			if err != nil {
				return err
			}
			c.VerifyConnection = verifier(c.RootCAs, lists)
		}
	}
	return nil
}

func tlsVersion(k keys, key string) (uint16, error) {
	versions := map[string]uint16{
		"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
		"tlsv1.0": tls.VersionTLS10, // lib/pq's spelling
	}
	version, ok := versions[strings.ToLower(k[key])]
	if !ok {
		return 0, fmt.Errorf("%s must be one of TLSv1, TLSv1.1, TLSv1.2, TLSv1.3", key)
	}
	return version, nil
}

// verifier checks the server's chain of certificates. libpq does so in every sslmode once it has a root certificate.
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
