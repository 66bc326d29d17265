package textcodec_test

import (
	"fmt"
	"log"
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
