package sample

import (
	"cmp"
	"regexp"
	"strings"
)

// example finds the one in the sentence that describes a validate rule, such as
// "Input should be an ISO 4217 currency code such as EUR".
var example = regexp.MustCompile(`Input should be [^.]*?(?:\.\d+[^.]*?)?(?:such as (\S+?)\.?(?:\s|$)|in the same form as '([^']+)'|one of these, in any case: (\w+)|'([^']+)')`)

// specimens serve the sentences that show no example, since a real model might copy one.
var specimens = []struct{ demand, text string }{
	{"be a valid IP address", "192.0.2.1"},
	{"be a version 3 UUID", "00000000-0000-3000-8000-000000000001"},
	{"be a version 5 UUID", "00000000-0000-5000-8000-000000000001"},
	{"be a version 7 UUID", "00000000-0000-7000-8000-000000000001"},
	{"be a valid ULID", "01J00000000000000000000001"},
	{"be a valid ISBN-10", "0000000019"},
	{"be a valid ISBN", "9780000000002"},
	{"be a valid ISSN", "0000-0019"},
	{"be a valid BIC", "AAAANO22"},
	{"be a valid card number", "4242424242424242"},
	{"have a valid Luhn check digit", "4242424242424242"},
	{"be a cron expression", "0 9 * * 1"},
	{"be a string that holds valid JSON", "{}"},
	{"be a JSON Web Token", "e30.e30.c2ln"},
	{"be valid URL-safe base64", "YW1iZXIh"},
	{"be a data: URI", "data:text/plain;base64,YW1iZXIh"},
	{"contain a character outside ASCII", "fjörd"},
}

// shownIn returns texts for the rules that have no keyword, from their descriptions.
func shownIn(r rules) []string {
	var texts []string
	for _, description := range r.all("description") {
		for _, found := range example.FindAllStringSubmatch(description.Text, -1) {
			texts = append(texts, cmp.Or(found[1:]...))
		}
		for _, known := range specimens {
			if strings.Contains(description.Text, "Input should "+known.demand) {
				texts = append(texts, known.text)
			}
		}
	}
	return texts
}
