package column

import (
	"errors"
	"net/netip"

	"github.com/pgtext/pgtext/textcodec"
)

func init() {
	const addressAlphabet = digits + "abcdef.:/"
	define(Type{OID: 869, Name: "inet", arrayOID: 1041, appendText: appendInet, alphabet: addressAlphabet})
	define(Type{OID: 650, Name: "cidr", arrayOID: 651, appendText: appendCIDR, alphabet: addressAlphabet})
	define(Type{OID: 829, Name: "macaddr", arrayOID: 1040, appendText: macText("macaddr", 6), alphabet: addressAlphabet})
	define(Type{OID: 774, Name: "macaddr8", arrayOID: 775, appendText: macText("macaddr8", 8), alphabet: addressAlphabet})
}

// appendInet mirrors inet_out, which leaves out the prefix length of a single host.
func appendInet(_ *Encoder, dst, raw []byte) ([]byte, error) {
	address, bits, err := readNetwork(raw)
	if err != nil {
		return dst, err
	}
	dst = appendAddress(dst, address)
	if bits == address.BitLen() {
		return dst, nil
	}
	return textcodec.AppendInt(append(dst, '/'), int64(bits)), nil
}

// appendCIDR mirrors cidr_out.
func appendCIDR(_ *Encoder, dst, raw []byte) ([]byte, error) {
	address, bits, err := readNetwork(raw)
	if err != nil {
		return dst, err
	}
	dst = appendAddress(dst, address)
	return textcodec.AppendInt(append(dst, '/'), int64(bits)), nil
}

var errNetwork = errors.New("pgtext: a binary inet or cidr is no IPv4 or IPv6 address with a prefix length")

// readNetwork reads what network_send writes: a byte each for the family, the prefix length, whether it is a cidr and
// the address's length, and then the address.
func readNetwork(raw []byte) (address netip.Addr, bits int, err error) {
	if len(raw) < 4 || int(raw[3]) != len(raw)-4 {
		return netip.Addr{}, 0, errNetwork
	}
	address, ok := netip.AddrFromSlice(raw[4:])
	if !ok || int(raw[1]) > address.BitLen() {
		return netip.Addr{}, 0, errNetwork
	}
	return address, int(raw[1]), nil
}

// appendAddress mirrors pg_inet_net_ntop. That differs from netip in one case: it writes the last four bytes with
// dots if exactly six groups of zeros come before them, as in ::1.2.3.4.
func appendAddress(dst []byte, address netip.Addr) []byte {
	if address.Is6() {
		b := address.As16()
		if [12]byte(b[:12]) == [12]byte{} && be.Uint16(b[12:]) != 0 {
			return netip.AddrFrom4([4]byte(b[12:])).AppendTo(append(dst, "::"...))
		}
	}
	return address.AppendTo(dst)
}

// macText returns a function that mirrors macaddr_out or macaddr8_out, for addresses of this many bytes.
func macText(typeName string, size int) AppendFunc {
	const hexDigits = "0123456789abcdef"
	return func(_ *Encoder, dst, raw []byte) ([]byte, error) {
		if len(raw) != size {
			return dst, wrongLength(typeName, raw)
		}
		for _, b := range raw {
			dst = append(dst, hexDigits[b>>4], hexDigits[b&15], ':')
		}
		return dst[:len(dst)-1], nil
	}
}
