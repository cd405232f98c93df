// Package schema holds JSON Schema documents and names the dialects of JSON Schema
// that providers accept. A structout Binding makes both useful: Schema returns its
// document, and For rewrites it in a dialect.
//
// The dialects follow the providers' documentation and SDKs. What those leave
// unconfirmed is treated as unsupported. The folder testdata/dialects of the
// repository shows the same schemas in each dialect.
//
// # What is written another way
//
// These parts of a schema change their form and keep their meaning. In every dialect:
//
//   - A root that is not an object goes under the key "response".
//   - Any value, or an object with nothing said of its members, is JSON in a string.
//   - A oneOf whose branches cannot overlap becomes an anyOf.
//   - allOf and $ref are merged, and what is used twice goes in $defs.
//   - const, "nullable": true and the forms of older drafts are rewritten with
//     supported keywords.
//   - title, default and examples go into the description. Properties keep their
//     order.
//
// In every dialect but [Gemini]:
//
//   - An optional property is required, and null means that it is absent.
//   - A map is a list of pairs, [{"key": …, "value": …}]. Other members beside
//     "properties" are such pairs under the key "additional_properties".
//
// A raw schema often allows more than its author meant, and is sent in a narrower
// sense:
//
//   - A subschema with no type has the types that its keywords are about, so
//     "properties" means an object.
//   - An object that lists properties and says nothing of other keys gets only those.
//     A key that is named only in "required", a branch, a condition or a dependency
//     becomes a property.
//   - A tuple that says nothing of further items gets none. If it has one item, it is
//     a list of those.
//   - "properties": {} at the root is a tool with no arguments. Below the root it is
//     any object.
//   - An ordinary tool whose schema is only {"type": "object"} is sent as it is, and
//     not strict. As an output, that schema asks for any object.
//
// # What is lost
//
// A rule that a dialect cannot state is a [Loss]. Every dialect loses minLength,
// maxLength, uniqueItems, contains, not, if, the dependencies family, an enum of
// arrays or objects, the "only one" of a oneOf whose branches may overlap, and a oneOf
// or anyOf beside "properties". It also loses a pattern with a lookaround, a
// backreference, \b, \p or \u, and a validate rule that has no keyword. The sections
// below give the rest.
//
// No dialect takes a schema of over 200 levels, or one whose unions and references
// take too much work to merge.
//
// # OpenAI
//
// It keeps bounds, multipleOf, counts of items and of a map's members, and the formats
// date-time, time, date, duration, email, hostname, ipv4, ipv6 and uuid. It loses a
// tuple of several types, and an enum or const with a control character or a double
// quote. Recursion goes through $defs.
//
// The dialect also keeps to what llama.cpp (build 9222) compiles to a grammar. It
// never uses "$ref": "#" or the schema true, and writes \d and \w as classes. It loses
// a count above 1,000, an integer bound of over 18 digits, a pattern without ^ and $,
// and a pattern that can match a quote, a backslash or a control character, as . and
// \s can.
//
// A schema may have 5,000 properties, 10 levels (counting arrays), 1,000 enum values,
// 120,000 characters of names and enum values, and 15,000 characters in an enum of
// over 250 values.
//
// # Basic
//
// This is the OpenAI dialect without bounds, multipleOf, counts of items, patterns and
// formats. It has no $ref, so a definition is written out at each use, and recursion
// is an error. A nullable value is an anyOf, never a list of types.
//
// # Anthropic
//
// It keeps patterns with counts up to 100, OpenAI's formats and uri, minItems 1 and
// minProperties 1. It loses bounds, multipleOf, other counts, and a tuple of several
// types. Recursion is an error. A root with a key outside [a-zA-Z0-9_.-]{1,64} goes
// under "response", since only a tool's top-level keys are checked.
//
// A whole request may have 20 strict tools, 24 optional parameters and 16 with a union
// type. A definition counts each time that it is used. Anthropic can still refuse a
// schema within these limits as too complex.
//
// Claude may skip an optional property although the input has its value. So an
// optional property is sent as required and nullable, which takes one of the unions.
// Those that stand before a required property come first. These stay optional:
//
//   - Those that are left when the unions are used up. A run's output has the first
//     claim, and its tools share the rest.
//   - A property where null is not the same as absent: a nullable one with a default
//     other than null, a nullable one of a raw schema with no default, and a nullable
//     field of a type with an UnmarshalJSON method anywhere in it.
//   - The optional properties that follow one of those at the end of an object.
//
// If there are too many unions, some nullable properties are sent as optional, so up
// to 40 optional or nullable properties fit.
//
// # Gemini
//
// It keeps minimum and maximum, exclusive bounds on integers, counts of items, and
// tuples. It loses multipleOf, patterns, formats, a boolean const, an enum or const
// with "", and rules on a map's keys or size.
//
// Recursion must pass through a property. The property that closes the cycle is
// optional, and reads as null, [] or {} if it is absent.
//
// Gemini unrolls an array into as many items as its count allows, and refuses a schema
// whose total is too high. So the dialect keeps counts up to a total of 100 values. An
// object counts once for itself and once for each value in it, and nested counts
// multiply. For example, max=100 on a []string is kept, and so is max=20 on a list of
// structs with four fields. Other counts above 1 are lost. So are bounds at or past
// the ends of int32, which Gemini names as a cause of "too many states".
//
// # Reading replies
//
// A reply in the plain form is accepted too: an object for pairs, a missing nullable
// key, a real value for JSON in a string, or no "response". Errors name places in the
// JSON that the model wrote, such as response.0.counts.1.value.
//
//   - "Response", "Key" or "Value" in the wrong case is repaired. Unknown keys beside
//     them are ignored, unless the binding forbids extra keys.
//   - A string that should hold JSON and does not is a json_invalid error. A pair with
//     no key or no value is a missing error.
//   - A key that is in two pairs counts once if the values are equal, and is ambiguous
//     otherwise.
//   - If "response" could also be a key of the value itself, it is the wrapper when it
//     is the only key and its value has the root's type. If both readings hold, the
//     reply is ambiguous.
//
// All forms stream. A part is held back only while its meaning is not yet known: JSON
// in a string, a pair's value that comes before its key, and a union's members before
// the one that shows its branch.
package schema
