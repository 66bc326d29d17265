package pgwire

import "testing"

func TestFirstRowTakesOnlyAWholeRowOfTheRightWidth(t *testing.T) {
	const message = "D\x00\x00\x00\x0c\x00\x01\x00\x00\x00\x02hi"
	row, size := FirstRow([]byte(message+message), 1)
	if string(row) != "\x00\x00\x00\x02hi" || size != len(message) {
		t.Errorf("got the row %q of size %d", row, size)
	}

	others := []string{
		"N" + message[1:],
		"D\x00\x00\x00\x00\x00\x01",
		"D\xff\xff\xff\xff\x00\x01",
		"D\x00\x00\x00\x06\x00\x02",
	}
	for end := range len(message) {
		others = append(others, message[:end])
	}
	for _, other := range others {
		if _, size := FirstRow([]byte(other), 1); size != 0 {
			t.Errorf("%q: got a row of size %d", other, size)
		}
	}
}
