package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// Seal returns what [Redactor.Unseal] needs to undo [Redactor.JSON] for doc, beyond the
// credentials that are known or that stand in the prompt or the instructions. Those others are
// tokens that a model made up, or read in an image or a tool's result. The result is nil if
// there are none.
//
// They are encrypted with a key that is derived from the texts of the prompt, so whoever has or
// can guess all of those can read them. For that reason, a credential that r knows is never sealed.
func (r *Redactor) Seal(doc []byte, prompt []string, instructions string) []byte {
	restorable, sealed := r.originals(append(slices.Clip(prompt), instructions)), map[string]string{}
	mapStrings(doc, func(text string) string {
		for _, mark := range markPattern().FindAllString(text, -1) {
			sealed[mark] = mark // it stands for nothing, and must stay
		}
		for _, s := range r.find(text, findTokens) {
			token := text[s.start:s.end]
			if mark := markOf(token); restorable[mark] == "" && !r.holdsKnown(token) {
				sealed[mark] = token
			}
		}
		return text
	})
	if len(sealed) == 0 {
		return nil
	}
	plain, _ := json.Marshal(sealed) // strings always encode
	return cipherFor(prompt).Seal(nil, nil, plain, nil)
}

// Unseal puts the credentials back in doc, a result of [Redactor.JSON], and reports whether
// it found them all. sealed may be nil.
func (r *Redactor) Unseal(doc, sealed []byte, prompt []string, instructions string) (restored []byte, complete bool) {
	originals := r.originals(append(slices.Clip(prompt), instructions))
	if plain, err := cipherFor(prompt).Open(nil, nil, sealed, nil); err == nil {
		_ = json.Unmarshal(plain, &originals) // Seal wrote it
	}
	complete = !slices.ContainsFunc(markPattern().FindAll(doc, -1), func(mark []byte) bool { return originals[string(mark)] == "" })
	return mapStrings(doc, func(text string) string { return restore(text, originals) }), complete
}

// holdsKnown reports whether text has a credential that r knows by its value.
func (r *Redactor) holdsKnown(text string) bool {
	return len(r.find(text, func(string) []span { return nil })) > 0
}

func cipherFor(prompt []string) cipher.AEAD {
	hash := sha256.New()
	for _, text := range slices.Concat([]string{"structout seal"}, prompt) {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(text), text) // writing to a hash cannot fail
	}
	block, _ := aes.NewCipher(hash.Sum(nil))       // the key has a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // the block is AES
	return aead
}
