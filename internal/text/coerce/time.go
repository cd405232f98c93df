package coerce

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/structout/structout/internal/text/ascii"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/lazyregexp"
)

// The functions of this file say why they fail in a reason, which has pydantic's words
// where it has any, and is empty on success. These reasons are given in several places.
const (
	tooShort = "input is too short"
	// ExtraCharacters is the reason for text after a whole date or time.
	ExtraCharacters = "unexpected extra characters at the end of the input"
)

// DateSize is the length of YYYY-MM-DD.
const DateSize = len(time.DateOnly)

// Date reads the YYYY-MM-DD that s starts with, or says why it cannot.
func Date(s string) (date time.Time, reason string) {
	const separator = "invalid date separator, expected `-`"
	if len(s) < DateSize {
		return date, tooShort
	}
	year, month, day := field(s, 0, 4), field(s, 5, 2), field(s, 8, 2)
	switch {
	case year < 0:
		return date, "invalid character in year"
	case s[4] != '-':
		return date, separator
	case month < 0:
		return date, "invalid character in month"
	case s[7] != '-':
		return date, separator
	case day < 0:
		return date, "invalid character in day"
	case month < 1 || month > 12:
		return date, "month value is outside expected range of 1-12"
	}
	if date = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC); (day < 1 || day > 28) && date.Day() != day {
		return time.Time{}, "day value is outside expected range"
	}
	return date, ""
}

// Clock reads what follows the date in s and adds it to date. zoned is false if
// s names no time zone; the result is then in UTC.
func Clock(date time.Time, s string) (t time.Time, zoned bool, reason string) {
	switch {
	case len(s) == DateSize || strings.IndexByte("Tt_ ", s[DateSize]) < 0:
		return t, false, "invalid datetime separator, expected `T`, `t`, `_` or space"
	case len(s) < len("2006-01-02T15:04"):
		return t, false, tooShort
	}
	hour, minute := field(s, 11, 2), field(s, 14, 2)
	switch {
	case hour < 0:
		return t, false, "invalid character in hour"
	case s[13] != ':':
		return t, false, "invalid time separator, expected `:`"
	case minute < 0:
		return t, false, "invalid character in minute"
	case hour > 23:
		return t, false, "hour value is outside expected range of 0-23"
	case minute > 59:
		return t, false, "minute value is outside expected range of 0-59"
	}
	seconds, rest, reason := cutSeconds(s[16:])
	if reason != "" {
		return t, false, reason
	}
	t = date.Add(time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + seconds)
	if rest == "" {
		return t, false, ""
	}
	offset, reason := zoneOffset(rest)
	if offset != 0 {
		t = t.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset))
	}
	return t, true, reason
}

// cutSeconds reads the seconds that s may start with, such as ":05" or ":05.25".
func cutSeconds(s string) (seconds time.Duration, rest, reason string) {
	if !strings.HasPrefix(s, ":") {
		return 0, s, ""
	}
	switch whole := field(s, 1, 2); {
	case whole < 0:
		return 0, "", "invalid character in second"
	case whole > 59:
		return 0, "", "second value is outside expected range of 0-59"
	default:
		seconds, s = time.Duration(whole)*time.Second, s[3:]
	}
	if s == "" || (s[0] != '.' && s[0] != ',') {
		return seconds, s, ""
	}
	if rest = strings.TrimLeft(s[1:], "0123456789"); len(rest) == len(s)-1 {
		return 0, "", "second fraction digits missing after `.`"
	}
	fraction := s[1:min(len(s)-len(rest), 10)]
	return seconds + time.Duration(field(fraction+"00000000", 0, 9)), rest, ""
}

// zoneOffset reads all of s as a time zone: Z, +01:00 or +0100.
func zoneOffset(s string) (seconds int, reason string) {
	if rest, ok := strings.CutPrefix(s, "\u2212"); ok { // the minus sign of ISO 8601
		s = "-" + rest
	}
	end := 1
	if s[0] != 'Z' && s[0] != 'z' {
		end = 5
		if len(s) > 3 && s[3] == ':' {
			end = 6
		}
		hour, minute := field(s, 1, 2), field(s, end-2, 2)
		switch {
		case s[0] != '+' && s[0] != '-':
			return 0, "invalid timezone sign"
		case hour < 0:
			return 0, "invalid timezone hour"
		case minute < 0:
			return 0, "invalid timezone minute"
		case minute > 59:
			return 0, "timezone minute value is outside expected range of 0-59"
		case hour > 23:
			return 0, "timezone offset must be less than 24 hours"
		}
		seconds = hour*3600 + minute*60
		if s[0] == '-' {
			seconds = -seconds
		}
	}
	if end < len(s) {
		return 0, ExtraCharacters
	}
	return seconds, ""
}

// field returns the number that the size bytes of s from start spell, or -1 if they are not
// all digits.
func field(s string, start, size int) (n int) {
	for i := start; i < start+size; i++ {
		if i >= len(s) || !ascii.IsDigit(s[i]) {
			return -1
		}
		n = n*10 + int(s[i]-'0')
	}
	return n
}

// Unix reads n as seconds since 1970, or as milliseconds if it is above 2e10.
// It refuses a number below 1e9, which is more likely a year or a date, and one
// that reads as a date and a time with no separators.
func Unix(n decimal.Number) (t time.Time, reason string) {
	if n.Width() < 10 {
		return t, "a number this small is not taken as a Unix time"
	}
	if isCompactDateTime(n) {
		return t, "a date needs separators, as in 2006-01-02T15:04:05Z"
	}
	negative := n.Negative
	n.Negative = false
	if n.Compare(decimal.Number{Digits: "2", Exp: 10}) > 0 {
		n.Exp -= 3
	}
	outside := "dates after 9999 are not supported as unix timestamps"
	if negative {
		outside = "dates before 0000 are not supported as unix timestamps"
	}
	width := int(min(n.Width(), 13))
	if width > 12 {
		return t, outside
	}
	digits := n.Digits[:min(len(n.Digits), width+9)] + strings.Repeat("0", width+9)
	var seconds int64
	for _, c := range digits[:width] {
		seconds = seconds*10 + int64(c-'0')
	}
	nanos := int64(field(digits, width, 9))
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	if t = time.Unix(seconds, nanos).UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, outside
	}
	return t, ""
}

// compactLayouts are the dates and times with no separators, by their number of digits.
var compactLayouts = map[int][]string{
	10: {"2006010215", "0601021504"},
	12: {"200601021504", "060102150405", "020106150405", "010206150405", "020120061504", "010220061504"},
	14: {"02012006150405", "01022006150405"},
}

// isCompactDateTime reports whether n reads as a date from 1900 to 2099 and a time of day.
func isCompactDateTime(n decimal.Number) bool {
	const maxWidth = 14
	width := int(min(n.Width(), maxWidth+1))
	if n.Negative || width > maxWidth {
		return false
	}
	digits := (n.Digits[:min(len(n.Digits), width)] + strings.Repeat("0", width))[:width]
	switch century := digits[:2]; {
	case width == 10 && century < "19": // the seconds of our own years
		return false
	case width == 14 && (century == "19" || century == "20"):
		return true // as milliseconds it is centuries away, so a faulty date is likelier
	}
	return slices.ContainsFunc(compactLayouts[width], func(layout string) bool {
		t, err := time.Parse(layout, digits)
		return err == nil && t.Year() >= 1900 && t.Year() <= 2099
	})
}

// isoDuration leaves out years and months, which have no fixed length.
var isoDuration = lazyregexp.New(`^(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$`)

// ISODuration reads a duration such as PT1H30M.
func ISODuration(s string) (total time.Duration, ok bool) {
	parts := isoDuration().FindStringSubmatch(s)
	if parts == nil || strings.HasSuffix(s, "P") || strings.HasSuffix(s, "T") {
		return 0, false
	}
	units := [...]struct {
		suffix string
		times  time.Duration
	}{{"h", 7 * 24}, {"h", 24}, {"h", 1}, {"m", 1}, {"s", 1}}
	for i, unit := range units {
		if parts[i+2] == "" {
			continue
		}
		d, err := time.ParseDuration(parts[i+2] + unit.suffix)
		if err != nil || d > (math.MaxInt64-total)/unit.times {
			return 0, false
		}
		total += d * unit.times
	}
	if parts[1] == "-" {
		total = -total
	}
	return total, true
}
