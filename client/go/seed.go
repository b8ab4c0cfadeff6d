package variate

import (
	cryptorand "crypto/rand"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"variate.dev/client/go/variatev1"
)

// Integer lists Go's integer types. One value is one seed, whichever type carries it.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Seed names a stream of random values. The zero Seed selects a new random seed for each call; it is not IntSeed(0).
// Seeds can be compared with ==.
type Seed struct {
	value any // int64, uint64 (from 2^63 only), string, or a [2]any of such integers.
}

// IntSeed is the seed n.
func IntSeed[N Integer](n N) Seed { return Seed{normalizeInteger(n)} }

// TextSeed is the seed text, which differs from the integer with the same digits.
func TextSeed(text string) Seed { return Seed{text} }

// PairSeed is a seed of two integers, as TensorFlow's stateless ops take.
func PairSeed[M, N Integer](first M, second N) Seed {
	return Seed{[2]any{normalizeInteger(first), normalizeInteger(second)}}
}

// RandomSeed returns a new seed, from a generator that the operating system seeds. Its 63 bits are too few to keep
// draws secret: use [SecretSeed] with the algorithm "aes".
func RandomSeed() Seed { return IntSeed(rand.Int64()) }

// SecretSeed returns a text of 64 hexadecimal digits, from the operating system's secure generator.
func SecretSeed() Seed {
	var bytes [32]byte
	cryptorand.Read(bytes[:])
	return TextSeed(hex.EncodeToString(bytes[:]))
}

// resolve returns s, or a new seed that suits algorithm if s is the zero Seed.
func (s Seed) resolve(algorithm string) Seed {
	switch {
	case s.value != nil:
		return s
	case strings.EqualFold(strings.TrimSpace(algorithm), "aes"):
		return SecretSeed()
	}
	return RandomSeed()
}

// Value is an int64, a uint64 from 2^63 up, a string, a [2]any of such integers, or nil for the zero Seed.
func (s Seed) Value() any { return s.value }

func (s Seed) String() string {
	if text, ok := s.value.(string); ok {
		return strconv.Quote(text)
	}
	return fmt.Sprint(s.value)
}

func normalizeInteger[N Integer](n N) any {
	if n > 0 && uint64(n) > math.MaxInt64 {
		return uint64(n)
	}
	return int64(n)
}

// toOneofFields returns the signed and unsigned fields of a oneof, of which at most one is set.
func toOneofFields(value any) (*int64, *uint64) {
	switch n := value.(type) {
	case int64:
		return &n, nil
	case uint64:
		return nil, &n
	}
	return nil, nil
}

func (s Seed) toMessage() *variatev1.Seed {
	var seed variatev1.Seed_builder
	switch value := s.value.(type) {
	case string:
		seed.Text = &value
	case [2]any:
		var pair variatev1.SeedPair_builder
		pair.First, pair.UnsignedFirst = toOneofFields(value[0])
		pair.Second, pair.UnsignedSecond = toOneofFields(value[1])
		seed.Pair = pair.Build()
	default:
		seed.Integer, seed.UnsignedInteger = toOneofFields(value)
	}
	return seed.Build()
}

func parseSeed(message *variatev1.Seed) Seed {
	fromOneofFields := func(signed int64, unsigned uint64) any {
		if unsigned != 0 {
			return normalizeInteger(unsigned)
		}
		return signed
	}
	switch pair := message.GetPair(); {
	case message.HasText():
		return TextSeed(message.GetText())
	case pair != nil:
		return Seed{[2]any{
			fromOneofFields(pair.GetFirst(), pair.GetUnsignedFirst()),
			fromOneofFields(pair.GetSecond(), pair.GetUnsignedSecond()),
		}}
	}
	return Seed{fromOneofFields(message.GetInteger(), message.GetUnsignedInteger())}
}

func toStepMessages(field string, path []any) ([]*variatev1.PathStep, error) {
	messages := make([]*variatev1.PathStep, len(path))
	for i, item := range path {
		var step variatev1.PathStep_builder
		switch value := reflect.ValueOf(item); {
		case value.Kind() == reflect.String:
			if !utf8.ValidString(value.String()) {
				return nil, checkUTF8(fmt.Sprintf("%s[%d]", field, i), value.String())
			}
			step.Text = new(value.String())
		case value.CanInt():
			step.Integer = new(value.Int())
		case value.CanUint():
			step.Integer, step.UnsignedInteger = toOneofFields(normalizeInteger(value.Uint()))
		default:
			return nil, invalidArgumentf("%s[%d] = %T(%v): must be a string or an integer", field, i, item, item)
		}
		messages[i] = step.Build()
	}
	return messages, nil
}
