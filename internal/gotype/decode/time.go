package decode

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/structout/structout/internal/gotype/plan"
	"github.com/structout/structout/internal/text/coerce"
	"github.com/structout/structout/internal/text/decimal"
	"github.com/structout/structout/internal/text/jsontree"
	"github.com/structout/structout/internal/text/report"
)

var (
	datetimeType  = report.Problem{Type: "datetime_type", Msg: "Input should be a valid datetime"}
	timezoneAware = report.Problem{Type: "timezone_aware", Msg: "Input should have timezone info"}
	dateType      = report.Problem{Type: "date_type", Msg: "Input should be a valid date"}
	dateInexact   = report.Problem{Type: "date_from_datetime_inexact", Msg: "Datetimes provided to dates should have zero time - e.g. be exact dates"}
	// A bare number is refused: encoding/json would read nanoseconds, and a model means seconds.
	durationType    = report.Problem{Type: "time_delta_type", Msg: "Input should be a valid duration: a string with units, such as '90s' or '1h30m'"}
	durationParsing = report.Problem{Type: "time_delta_parsing", Msg: durationType.Msg}
)

func setTime(v reflect.Value, t time.Time) { *v.Addr().Interface().(*time.Time) = t }

func (d *decoder) datetime(v reflect.Value, text string) report.Problem {
	s, isString := content(text)
	if !isString {
		if d.Mode == report.ModeStrict || jsontree.KindOf(text[0]) != jsontree.Number {
			return datetimeType
		}
		return d.unixTime(v, text, report.ModeStrict)
	}
	date, reason := coerce.Date(s)
	if reason != "" {
		if number, ok := coerce.Number(s); ok && !strings.ContainsAny(s, "eE_") {
			return d.unixTime(v, number, d.Mode)
		}
		return datetimeParsing(d.Mode, reason)
	}
	t, zoned, reason := coerce.Clock(date, s)
	switch bare := len(s) == coerce.DateSize; {
	case bare && d.Plan.Container: // the raw schema may have asked for a date
		t = date
	case reason != "" && d.Mode == report.ModeStrict:
		return datetimeParsing(d.Mode, reason)
	case reason != "" && !bare:
		return datetimeParsing(d.Mode, coerce.ExtraCharacters)
	case !zoned:
		return timezoneAware
	}
	setTime(v, t)
	return noProblem
}

// unixTime reads a number as a Unix time. mode chooses the wording of the problem, since
// for a JSON number pydantic words it as in strict mode.
func (d *decoder) unixTime(v reflect.Value, number string, mode report.Mode) report.Problem {
	t, reason := coerce.Unix(decimal.Parse(number))
	if reason != "" {
		return datetimeParsing(mode, reason)
	}
	d.repair(report.Coerced)
	setTime(v, t)
	return noProblem
}

func datetimeParsing(mode report.Mode, reason string) report.Problem {
	if mode == report.ModeStrict {
		return report.Problem{Type: "datetime_parsing", Msg: "Input should be a valid datetime, " + reason}
	}
	return report.Problem{Type: "datetime_from_date_parsing", Msg: "Input should be a valid datetime or date, " + reason}
}

// date reads YYYY-MM-DD as midnight in UTC.
func (d *decoder) date(v reflect.Value, text string) report.Problem {
	s, ok := content(text)
	if !ok {
		return dateType
	}
	date, reason := coerce.Date(s)
	if reason == "" && len(s) > coerce.DateSize {
		var t time.Time
		t, _, reason = coerce.Clock(date, s)
		switch hour, minute, second := t.Clock(); {
		case d.Mode == report.ModeStrict:
			reason = coerce.ExtraCharacters
		case reason != "":
		case hour+minute+second+t.Nanosecond() > 0:
			return dateInexact
		default:
			d.repair(report.Coerced)
		}
	}
	switch {
	case reason == "":
		setTime(v, date)
		return noProblem
	case d.Mode == report.ModeStrict:
		return report.Problem{Type: "date_parsing", Msg: "Input should be a valid date in the format YYYY-MM-DD, " + reason}
	}
	return report.Problem{Type: "date_from_datetime_parsing", Msg: "Input should be a valid date or datetime, " + reason}
}

var durationPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(plan.DurationPattern) })

func (d *decoder) duration(v reflect.Value, text string) report.Problem {
	s, ok := content(text)
	if !ok {
		return durationType
	}
	length, err := time.ParseDuration(s)
	// ParseDuration takes more than the schema's pattern only with a plus, a bare point or a Greek mu.
	isInUsualForm := err == nil && !strings.ContainsAny(s, "+.") && !strings.Contains(s, "\u03bc")
	if ok = err == nil; !ok {
		length, ok = coerce.ISODuration(s)
	}
	if !ok {
		return durationParsing
	}
	if !isInUsualForm && !durationPattern().MatchString(s) {
		if d.Mode == report.ModeStrict {
			return durationParsing
		}
		d.repair(report.Coerced)
	}
	v.SetInt(int64(length))
	return noProblem
}
