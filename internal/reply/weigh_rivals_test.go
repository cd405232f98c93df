package reply

import "testing"

func TestPlainValueIsCountedAsOne(t *testing.T) {
	for scalar, want := range map[string]bool{
		`"Oslo"`: true, `"4 <b>"`: true, `"\u00e9"`: true, `"東京"`: true, `12`: true, `true`: true, `"strings"`: true,
		`""`: false, `0`: false, `0.0`: false, `"0"`: false, `false`: false, `null`: false, `"String"`: false, `"\u0069nt"`: false,
		`"___"`: false, `"..."`: false, `"…"`: false, `"<city>"`: false, `"\u003ccity>"`: false, `"[CITY_NAME]"`: false, `"{city}"`: false,
	} {
		for _, json := range []string{scalar, `{"city" : ` + scalar + `}`, `[{"a\"b":null,"city":[0,` + scalar + `]}]`} {
			if got, counted := hasPlainValue(json), countScalars(json).values > 0; got != want || counted != want {
				t.Errorf("%s: hasPlainValue is %t and a value is counted: %t; want %t", json, got, counted, want)
			}
		}
	}
}
