package textcodec

const (
	secondsPerDay = 86400
	daysPerCycle  = 146097 // in 400 years

	// Days are counted from 1 March of year 0, which puts a leap day last in its year.
	unixDay     = 719468
	postgresDay = unixDay + 10957
	// postgresEpoch is 2000-01-01 in Unix seconds.
	postgresEpoch = (postgresDay - unixDay) * secondsPerDay

	// The days whose year is AD and has four digits.
	firstPlainDay = 306
	plainDays     = 3652059

	// From March 1900 to February 2100 every fourth year has a leap day.
	firstUsualDay = 693960
	usualDays     = 73049
)

// splitDay divides a day number below 2^22 into a year and a day of that year, both starting on 1 March.
//
// A century has 146097/4 days and a year 1461/4, and adding 3 before dividing gives the odd day to the last of four.
// 2939745 is 2^32/1461, close enough within one century (Neri and Schneider, "Euclidean affine functions").
// The centuries are found by multiplying too. For these days that is exact, and shorter than a general division.
func splitDay(day uint32) (year, yearDay uint32) {
	quarters := 4*day + 3
	century := uint32(uint64(quarters) * (1<<42/daysPerCycle + 1) >> 42)
	years := uint64((quarters-century*daysPerCycle)|3) * 2939745
	return 100*century + uint32(years>>32), uint32(years) / (4 * 2939745)
}

// january is the day of such a year on which the calendar year changes.
const january = 306

// monthAndDay returns the calendar month and day. From March on, every five months have 153 days.
func monthAndDay(yearDay uint32) (month, day uint32) {
	month = (5*yearDay + 2) / 153
	return (month+2)%12 + 1, yearDay - (153*month+2)/5 + 1
}

// leapCycle is the days in four years, of which the last ends with a leap day.
const leapCycle = 4*365 + 1

// monthDays holds "-MM-DD " for each day of a leapCycle. The top byte counts the New Years that have passed.
var monthDays = func() (t [2048]uint64) {
	for i := range uint32(leapCycle) {
		year, yearDay := splitDay(i)
		month, day := monthAndDay(yearDay)
		t[i] = '-' | pair(month)<<8 | '-'<<24 | pair(day)<<32 | ' '<<48 | uint64(year+yearDay/january)<<56
	}
	return t
}()

// skippedLeapDays counts the years before a day that are divisible by 4 and have no leap day, as 1900 has none.
func skippedLeapDays(day uint32) uint32 {
	centuries := (4*day + 3) / daysPerCycle
	return centuries - centuries/4
}

// plainDate returns "YYYY" and "-MM-DD " for a day in the years 1 to 9999. The days count from 1 March of the year
// base, which is divisible by 4, and include the skipped leap days.
func plainDate(base, day uint64) (year uint32, monthDay uint64) {
	cycles, rest := divide(day, leapCycle)
	monthDay = monthDays[rest%2048]
	return quads[base+4*cycles+monthDay>>56], monthDay
}

// A date is a day as PostgreSQL names it, with no year 0.
type date struct {
	year       uint64
	month, day uint32
	weekday    uint32 // from Sunday
	bc         bool
}

func dateOf(day int64) date {
	cycles, rest := floorDiv(day, daysPerCycle)
	years, yearDay := splitDay(uint32(rest))
	d := date{weekday: uint32(rest+3) % 7} // a cycle is whole weeks, and starts on a Wednesday
	d.month, d.day = monthAndDay(yearDay)
	year := 400*cycles + int64(years+yearDay/january)
	if year <= 0 {
		year, d.bc = 1-year, true
	}
	d.year = uint64(year)
	return d
}

func (d *date) appendYear(dst []byte) []byte {
	return appendPair(appendPadded2(dst, d.year/100), uint32(d.year%100))
}

func (d *date) appendEra(dst []byte) []byte {
	if d.bc {
		return append(dst, " BC"...)
	}
	return dst
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	negative := remainder >> 63
	return quotient + negative, remainder + b&negative
}
