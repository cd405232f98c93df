package prose

import (
	"strings"

	"github.com/structout/structout/internal/text/ascii"
)

// A cueSet is a quick test to run before a slow pattern. It holds the beginnings of words,
// of which every match of the pattern has one.
type cueSet struct {
	cues []string
	// pairs has, for the first letter of each cue, the letterBit of its second.
	pairs [32]uint32
}

// newCueSet returns the set of the cues, which are separated by spaces. Each has at
// least two ASCII letters.
func newCueSet(cues string) *cueSet {
	s := &cueSet{cues: strings.Fields(cues)}
	for _, cue := range s.cues {
		s.pairs[cue[0]%32] |= letterBit(cue[1])
	}
	return s
}

// foundIn reports whether a word of text starts with one of the cues, in any case.
func (s *cueSet) foundIn(text string) bool {
	for i := 0; i+1 < len(text); i++ {
		if s.pairs[text[i]%32]&letterBit(text[i+1]) == 0 || ascii.IsLetter(ascii.At(text, i-1)) {
			continue
		}
		for _, cue := range s.cues {
			if cue[0] == text[i]|0x20 && strings.EqualFold(text[i:min(i+len(cue), len(text))], cue) {
				return true
			}
		}
	}
	return false
}
