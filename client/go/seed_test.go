package variate

import (
	"regexp"
	"testing"

	"variate.dev/client/go/variatev1"
)

func TestUnseededAESRequestHasA256BitSeed(t *testing.T) {
	getSeed := func(algorithm string, seed Seed) *variatev1.Seed {
		request := Request{Distribution: Normal{}, Algorithm: algorithm, Seed: seed}
		message, err := request.toMessage(variatev1.Dtype_DTYPE_FLOAT32)
		if err != nil {
			t.Fatal(err)
		}
		return message.GetSeed()
	}
	seen := map[string]bool{}
	for _, algorithm := range []string{"aes", "aes", "AES", " Aes\n"} {
		text := getSeed(algorithm, Seed{}).GetText()
		if !regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString(text) || seen[text] {
			t.Errorf("algorithm = %q: got seed %q, expected 64 new hexadecimal digits", algorithm, text)
		}
		seen[text] = true
	}
	if !getSeed("sobol", Seed{}).HasInteger() || getSeed("aes", IntSeed(7)).GetInteger() != 7 {
		t.Error("expected an integer seed for sobol, and an explicit seed to be kept")
	}
}
