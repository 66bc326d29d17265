// Package textcodec writes values as PostgreSQL prints them.
//
// Every encoder appends to dst and returns the longer slice. Like strconv's, it allocates only when the text does not
// fit in dst, and leaves the bytes after the text alone.
//
// The functions take Go values and write the ISO DateStyle. The methods of [DateStyle] take the numbers in
// PostgreSQL's binary format, infinities included, and write any style. Floats and bytea follow the server's
// defaults for extra_float_digits and bytea_output.
package textcodec
