// Package copytext writes COPY's CSV and text formats, and CSV for a spreadsheet.
//
// In all three a row is its fields with a delimiter between them, and then the end of the line. NULL is a marker,
// which is never quoted or escaped. The header, if there is one, is a row of the column names.
//
// # CSV
//
// This mirrors the server's CopyAttributeOutCSV. Lines end in LF, or in CRLF if asked. A value is put in quotes if it holds
// the delimiter, the quote, CR or LF, if it equals the NULL marker, if its column is forced, or if it is \. alone on its line.
// Inside quotes, the escape byte goes before each quote and each escape byte.
//
// # Text
//
// This mirrors CopyAttributeOutText. Lines end in LF, and nothing is quoted. Backspace, tab, LF, vertical tab, form
// feed and CR become \b, \t, \n, \v, \f and \r. A backslash, and any other delimiter, gets a backslash before it.
//
// # Spreadsheet
//
// This is CSV after a byte-order mark, with lines that end in CRLF. Text that a spreadsheet would run as a formula
// gets an apostrophe before it. Text that holds a comma, a semicolon or a tab is quoted, whatever the delimiter.
// Numbers can have a decimal comma.
package copytext
