package textcodec_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"github.com/pgtext/pgtext/textcodec"
)

func Example() {
	line := textcodec.AppendInt(make([]byte, 0, 128), 42)
	line = textcodec.AppendFloat8(append(line, ','), 1e15)
	line = textcodec.AppendDate(append(line, ','), time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC))
	fmt.Println(string(line))
	// Output: 42,1e+15,0044-03-15 BC
}

// Scan gives a bytea's own bytes. This gives the text that COPY prints for them.
func ExampleAppendBytea() {
	blob := []byte{0, 255, 'A'}
	fmt.Println(string(textcodec.AppendBytea(nil, blob)))
	// Output: \x00ff41
}

func ExampleLoadZone() {
	zone, err := textcodec.LoadZone("UTC+3") // POSIX counts west
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(zone.AppendTimestampTZ(nil, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))))
	// Output: 2023-12-31 21:00:00-03
}

func ExampleDateStyle() {
	const micros = 86400e6 + 500e3 // since 2000, as in the binary format
	fmt.Println(string(textcodec.German.AppendTimestamp(nil, micros)))
	fmt.Println(string(textcodec.PostgresMDY.AppendTimestampTZ(nil, micros, nil)))
	// Output:
	// 02.01.2000 00:00:00.5
	// Sun Jan 02 00:00:00.5 2000 UTC
}

func ExampleAppendFloat8() {
	for _, v := range []float64{0.1, 123456789012345, 1e15, 0.00001, 1e23, math.Inf(-1)} {
		fmt.Println(string(textcodec.AppendFloat8(nil, v)))
	}
	// Output:
	// 0.1
	// 123456789012345
	// 1e+15
	// 1e-05
	// 9.999999999999999e+22
	// -Infinity
}

func ExampleAppendTimestampTZ() {
	t := time.Date(2024, 1, 1, 5, 30, 0, 250e6, time.FixedZone("", 5*3600+30*60))
	fmt.Println(string(textcodec.AppendTimestampTZ(nil, t)))
	fmt.Println(string(textcodec.AppendTimestamp(nil, t)))
	fmt.Println(string(textcodec.AppendDate(nil, t)))
	fmt.Println(string(textcodec.AppendTimeTZ(nil, t)))
	// Output:
	// 2024-01-01 05:30:00.25+05:30
	// 2024-01-01 05:30:00.25
	// 2024-01-01
	// 05:30:00.25+05:30
}

// A time.Time cannot hold the end of the day, which PostgreSQL's time can.
func ExampleAppendTimeMicros() {
	fmt.Println(string(textcodec.AppendTimeMicros(nil, (24 * time.Hour).Microseconds())))
	// Output: 24:00:00
}

func ExampleParseDateStyle() {
	style, err := textcodec.ParseDateStyle("SQL, DMY") // as SHOW DateStyle prints it
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(style.AppendDate(nil, 30))) // days since 2000-01-01
	// Output: 31/01/2000
}

func ExampleAppendTag() {
	fmt.Println(string(textcodec.AppendTag(nil, "INSERT", 5)))
	fmt.Println(string(textcodec.AppendTag(nil, "CREATE TABLE", 0)))
	// Output:
	// INSERT 0 5
	// CREATE TABLE
}
