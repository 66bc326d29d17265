package conformance

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var be = binary.BigEndian

// The ends of the ranges, in the binary format's units.
const (
	firstDate, lastDate           = -2451545, 2145031948
	firstTimestamp, lastTimestamp = -211813488000000000, 9223371331199999999
	microsPerDay                  = 86400_000_000
)

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// anySize spreads values over all lengths, and favours the ends and the powers of ten.
func anySize(r *rand.Rand, bits int) int64 {
	switch r.IntN(10) {
	case 0:
		return oneOf[int64](r, 0, -1, 1<<(bits-1)-1, -1<<(bits-1))
	case 1:
		return (int64(math.Pow10(r.IntN(bits*3/10))) + r.Int64N(3) - 1) * oneOf[int64](r, 1, -1)
	}
	return int64(r.Uint64()) >> (64 - bits + r.IntN(bits))
}

// rounded gives fractions of every length.
func rounded(r *rand.Rand, micros int64) int64 {
	unit := oneOf[int64](r, 1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 60e6, microsPerDay)
	return micros / unit * unit
}

func randomTimestamp(r *rand.Rand) int64 {
	const year = 31556952e6
	switch r.IntN(10) {
	case 0:
		yearOne, year10000 := int64(-730119*microsPerDay), int64(2921940*microsPerDay)
		return oneOf[int64](r, math.MinInt64, math.MaxInt64, firstTimestamp, lastTimestamp, 0, -1, yearOne, yearOne-1, year10000, year10000-1)
	case 1:
		return rounded(r, r.Int64N(lastTimestamp))
	case 2:
		return rounded(r, -r.Int64N(-firstTimestamp))
	case 3:
		return rounded(r, r.Int64N(1000*year)-200*year)
	}
	return rounded(r, r.Int64N(200*year)-130*year)
}

func randomFloat(r *rand.Rand, mantissaBits, maxExponent int) float64 {
	switch r.IntN(8) {
	case 0:
		return oneOf(r, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e23, 7.038531e-26,
			math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64)
	case 1:
		return math.Ldexp(1, r.IntN(2*maxExponent+mantissaBits)-maxExponent-mantissaBits)
	case 2: // where the shortest decimal can be a midpoint
		return math.Ldexp(1+r.Float64(), mantissaBits+r.IntN(20))
	case 3:
		return float64(anySize(r, 32)) * math.Pow10(r.IntN(40)-20)
	}
	return math.Ldexp(2*r.Float64()-1, r.IntN(2*maxExponent+mantissaBits)-maxExponent-mantissaBits)
}

func randomClock(r *rand.Rand) []byte {
	return be.AppendUint64(nil, uint64(oneOf(r, 0, microsPerDay, microsPerDay-1, r.Int64N(microsPerDay), rounded(r, r.Int64N(microsPerDay)),
		rounded(r, r.Int64N(microsPerDay)), r.Int64N(microsPerDay))))
}

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

// randomNetwork favours runs of zeros in IPv6, which decide how an address is shortened.
func randomNetwork(r *rand.Rand, isCIDR bool) []byte {
	const ipv4, ipv6 = 2, 3
	family, address := byte(ipv4), randomBytes(r, 4)
	if r.IntN(4) > 0 {
		family, address = ipv6, make([]byte, 2*r.IntN(9))
		for len(address) < 16 {
			address = be.AppendUint16(address, oneOf(r, 0, 0, 1, 0xffff, uint16(r.Uint32())>>r.IntN(16)))
		}
	}
	bits := oneOf(r, 8*len(address), r.IntN(8*len(address)))
	for bit := bits; isCIDR && bit < 8*len(address); bit++ {
		address[bit/8] &^= 0x80 >> (bit % 8)
	}
	return append([]byte{family, byte(bits), 0, byte(len(address))}, address...)
}

func randomCoordinates(r *rand.Rand, n int) (raw []byte) {
	for range n {
		raw = be.AppendUint64(raw, math.Float64bits(randomFloat(r, 53, 1024)))
	}
	return raw
}

// encodedTypes makes binary values of each type that the client can encode.
var encodedTypes = []struct {
	name string
	next func(r *rand.Rand) []byte
}{
	{"bool", func(r *rand.Rand) []byte { return []byte{byte(r.IntN(2))} }},
	{"int2", func(r *rand.Rand) []byte { return be.AppendUint16(nil, uint16(anySize(r, 16))) }},
	{"int4", func(r *rand.Rand) []byte { return be.AppendUint32(nil, uint32(anySize(r, 32))) }},
	{"int8", func(r *rand.Rand) []byte { return be.AppendUint64(nil, uint64(anySize(r, 64))) }},
	{"oid", func(r *rand.Rand) []byte { return be.AppendUint32(nil, uint32(anySize(r, 32))) }},
	{"float4", func(r *rand.Rand) []byte {
		return be.AppendUint32(nil, math.Float32bits(float32(randomFloat(r, 24, 128))))
	}},
	{"float8", func(r *rand.Rand) []byte { return be.AppendUint64(nil, math.Float64bits(randomFloat(r, 53, 1024))) }},
	{"bytea", func(r *rand.Rand) []byte { return randomBytes(r, r.IntN(20)) }},
	{"uuid", func(r *rand.Rand) []byte { return randomBytes(r, 16) }},
	{"date", func(r *rand.Rand) []byte {
		edge := oneOf[int32](r, math.MinInt32, math.MaxInt32, firstDate, lastDate, -730119, -730120, 2921939, 2921940)
		return be.AppendUint32(nil, uint32(oneOf(r, edge, r.Int32N(lastDate), -r.Int32N(-firstDate), r.Int32N(3e6), r.Int32N(8e4)-4e4)))
	}},
	{"time", randomClock},
	{"timetz", func(r *rand.Rand) []byte {
		unit := oneOf[int32](r, 1, 60, 3600)
		west := (r.Int32N(2*57599) - 57599) / unit * unit
		if west == 1 {
			west = 2 // the bare lib/pq loses -00:00:01, so cases.tsv has that one
		}
		return be.AppendUint32(randomClock(r), uint32(west))
	}},
	{"timestamp", func(r *rand.Rand) []byte { return be.AppendUint64(nil, uint64(randomTimestamp(r))) }},
	{"timestamptz", func(r *rand.Rand) []byte { return be.AppendUint64(nil, uint64(randomTimestamp(r))) }},
	{"interval", func(r *rand.Rand) []byte {
		micros, days, months := rounded(r, anySize(r, 64)), anySize(r, 32), anySize(r, 32)
		if r.IntN(100) == 0 { // the infinities of PostgreSQL 17, finite before it
			sign := oneOf[int64](r, 0, -1)
			micros, days, months = math.MaxInt64^sign, math.MaxInt32^sign, math.MaxInt32^sign
		}
		return be.AppendUint32(be.AppendUint32(be.AppendUint64(nil, uint64(micros)), uint32(days)), uint32(months))
	}},
	{"inet", func(r *rand.Rand) []byte { return randomNetwork(r, false) }},
	{"cidr", func(r *rand.Rand) []byte { return randomNetwork(r, true) }},
	{"macaddr", func(r *rand.Rand) []byte { return randomBytes(r, 6) }},
	{"macaddr8", func(r *rand.Rand) []byte { return randomBytes(r, 8) }},
	{"point", func(r *rand.Rand) []byte { return randomCoordinates(r, 2) }},
	{"lseg", func(r *rand.Rand) []byte { return randomCoordinates(r, 4) }},
	{"box", func(r *rand.Rand) []byte { return randomCoordinates(r, 4) }},
	{"line", func(r *rand.Rand) []byte { // its first two numbers cannot both be near zero
		return append(be.AppendUint64(nil, math.Float64bits(1+r.Float64())), randomCoordinates(r, 2)...)
	}},
	{"circle", func(r *rand.Rand) []byte {
		return be.AppendUint64(randomCoordinates(r, 2), math.Float64bits(math.Abs(randomFloat(r, 53, 1024))))
	}},
}

// loadValues makes the table "vals" with a column for each encoded type. It holds n values of each, and some NULLs.
func loadValues(o pgtest.Oracle, n int) error {
	var columns []string
	for _, typ := range encodedTypes {
		columns = append(columns, fmt.Sprintf("%q %[1]s", typ.name))
	}
	o.Run("CREATE TABLE vals (" + strings.Join(columns, ", ") + ")")
	r := rand.New(rand.NewPCG(2024, 1))
	data := []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00")
	for row := range n + len(encodedTypes) {
		data = be.AppendUint16(data, uint16(len(encodedTypes)))
		for i, typ := range encodedTypes {
			value := typ.next(r)
			if typ.name == "interval" && strings.HasPrefix(o.ParameterStatus("server_version"), "14") {
				be.PutUint64(value, uint64(int64(be.Uint64(value))/4)) // it cannot print more than 2^31 hours
			}
			if i == row {
				data = be.AppendUint32(data, math.MaxUint32)
			} else {
				data = append(be.AppendUint32(data, uint32(len(value))), value...)
			}
		}
	}
	_, err := o.CopyFrom(ctx, bytes.NewReader(data), "COPY vals FROM STDIN (FORMAT binary)")
	return err
}

// samples has a value of each built-in type, and of each kind of type that a user can make with sampleTypes.
var samples = strings.Split(`true
(-7)::int2
70000::int4
(-9000000000)::int8
4000000000::oid
'77'::xid
'77'::xid8
'5'::cid
'(1,2)'::tid
1.1::float4
1e23::float8
'NaN'::float8
0.012300::numeric
12.5::numeric(8,3)
'NaN'::numeric
(-12.5)::money
'x'::"char"
'nm'::name
''::text
E'a,"b"\n é \\'::text
'42'::text
'ab'::char(4)
'ab'::varchar(9)
'ab'::varchar
'\x00ff41'::bytea
''::bytea
'2021-02-03'::date
'infinity'::date
'04:05:06.5'::time(2)
'24:00'::time
'04:05+05:30'::timetz
'2021-02-03 04:05:06.5'::timestamp(3)
'-infinity'::timestamp
'2021-07-03 04:05:06.000050+02'::timestamptz
'0044-03-15 12:00+00 BC'::timestamptz
'1 year -2 days 03:04:05.6'::interval
'1 day 2.5 s'::interval day to second(1)
'1 year'::interval year
'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid
'{"a": [1,  2]}'::json
'{"a": [1,  2]}'::jsonb
'$.a[*]'::jsonpath
'<a>b</a>'::xml
'10.0.0.1'::inet
'10.0.0.0/8'::cidr
'08:00:2b:01:02:03'::macaddr
'08:00:2b:01:02:03:04:05'::macaddr8
B'101'::bit(3)
B'101'::varbit
B'101'::varbit(5)
'(1.5,2)'::point
'{1,2,3}'::line
'[(0,0),(1,1)]'::lseg
'(1,1),(0,0)'::box
'[(0,0),(1,1)]'::path
'((0,0),(1,1),(1,0))'::polygon
'<(0,0),2>'::circle
'a:1 b'::tsvector
'a & b'::tsquery
'0/16B3748'::pg_lsn
'10:20:12'::pg_snapshot
'10:20:12'::txid_snapshot
'pg_class'::regclass
'int4'::regtype
'now'::regproc
'now()'::regprocedure
'||/'::regoper
'+(int4,int4)'::regoperator
'pg_catalog'::regnamespace
current_user::text::regrole
'english'::regconfig
'simple'::regdictionary
'"C"'::regcollation
'c'::refcursor
'1 2'::int2vector
'1 2'::oidvector
(acldefault('r', 10))[1]
(SELECT ev_qual FROM pg_rewrite ORDER BY oid LIMIT 1)
pg_sleep(0)
'[1,5)'::int4range
'[1,5)'::int8range
'[1.5,5)'::numrange
'[2021-02-03,)'::daterange
'[2021-02-03,)'::tsrange
'[2021-02-03 00:00+00,)'::tstzrange
'{[1,3),[5,7)}'::int4multirange
'{[1,3)}'::int8multirange
'{[1,3)}'::nummultirange
'{[2021-02-03,)}'::datemultirange
'{[2021-02-03,)}'::tsmultirange
'{[2021-02-03 00:00+00,)}'::tstzmultirange
'{1,2,3}'::int8[]
'{{1,NULL},{3,4}}'::int4[]
'{"a b",c}'::text[]
'{t,f}'::bool[]
'{1e23}'::float8[]
ARRAY['\x01'::bytea]
ARRAY['2021-07-03 04:05+02'::timestamptz]
ROW(1, 'a b', true)
'ok'::mood
ROW(1, '2021-02-03')::pair
'2021-07-03 04:05+02'::moment
NULL::text
NULL::int8
NULL::bytea
NULL::timestamptz`, "\n")

const sampleTypes = `CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (n int, d date); CREATE DOMAIN moment AS timestamptz`
