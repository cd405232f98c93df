// Package eval tells whether a prompt got better.
//
// [Run] asks a model about cases whose answers are known, and scores each value
// field by field, from its type alone. [Score] does so for values that you already have.
// [Compare] pairs two reports by case, and gives the difference with an interval.
// Both print as a table and write an HTML page.
//
// # Scoring
//
// A field is right, wrong, missed (wanted but absent) or invented (present but not
// wanted). A nil pointer, null, an empty list or map, and the zero of a field with
// omitempty or omitzero are absent, and a field that is absent on both sides counts
// for nothing. Any other 0, false or "" is an answer. A failed run misses all its fields.
//
// Values compare by meaning: 1.50 is 1.5, and a time is the same in any zone.
// [Tolerance] and [Equal] change that for one field.
//
// The items of a list are paired by best match, in any order, so one missed row is
// one miss of each of its fields. Items with no field in common are not paired: one
// is missed and the other invented. The entries of a map are paired by key. Items are
// paired by position in a Go array, a tuple, a list inside a list and a list with nulls.
//
// Strings compare exactly, and a cite.Quote by its passage, ignoring case and
// spacing. A union is scored by field; if no tag tells its variants apart, the wrong
// variant is all missed and invented. A type with its own unmarshal method compares
// by its Equal, Cmp or Compare method, or else by what it marshals to.
//
// Pairing is optimal for up to about 1,000 items that differ. Beyond that, each item
// tries only those that share its rarest values, so some may count as missed and
// invented instead of wrong. If two lists differ only in their order,
// [Result.Reordered] has the place. If the order is the answer, as in a ranking,
// compare the list with [Equal].
//
// # Comparing
//
// [Compare] resamples the cases 2,000 times. Each field's interval stands alone, so
// among 20 fields, expect one interval to exclude 0 by chance. In a simulation
// (go test ./eval -run Cover -v), a true gain of 10 points was called better about one
// time in seven with 30 cases, and under half the time with 100.
//
// # Case files
//
// [LoadCases] tells the format from the text: JSON with a case on each line, a JSON
// array, or CSV. A file is UTF-8, or UTF-16 with a byte order mark. JSON may have
// comments and trailing commas.
//
// A wanted value is not repaired as a reply is. It may quote a number, or spell a key
// in another style. But "12.000", which may be twelve or twelve thousand, is an
// error, and so is a value inside a wrapper or a string.
//
// The cells of a CSV file are separated by commas, semicolons, tabs or bars. Titles
// above the header and empty rows are skipped. Besides name, prompt, messages and
// source, it may have these columns:
//
//   - want: the whole answer as JSON, or as text if the answer is a string. null
//     means no answer.
//   - want.customer, or only customer: one field. The schema gives its type, so 01234
//     stays a string. A list or an object is JSON, or has columns such as
//     want.lines.0.item.
//   - meta.source_id: a string in [Case.Meta].
//   - Any other column also goes in Meta. It is an error if it may be meant to count:
//     if its name is nearly that of a key, or is one such as "context", or if a field
//     has no column.
//
// An empty cell leaves an optional field out. For a required field it is null, "" or
// [], whichever the field takes first. A number may be written as 12,5, as 1,234.5
// or as 1.234,5. But 1,234 is an error, since the comma may separate thousands or
// decimals. So is 1.234 for an integer, or between semicolons. A date is written as
// 2025-03-14.
package eval
