package variate_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	variate "variate.dev/client/go"
)

func TestRowEqualsRequestWithKeyInPath(t *testing.T) {
	client := connect(t, startServer(t).Address)
	mixed := [][]any{{"path", 12}, {uint64(math.MaxUint64), -1}}
	for name, entry := range map[string]struct {
		keys  variate.Keys
		paths [][]any
	}{
		"texts":    {variate.TextKeys([]string{"é", ""}), [][]any{{"é"}, {""}}},
		"signed":   {variate.IntKeys([]int8{-3, 4}), [][]any{{-3}, {4}}},
		"unsigned": {variate.IntKeys([]uint64{math.MaxUint64, 4}), [][]any{{uint64(math.MaxUint64)}, {4}}},
		"matrix":   {variate.IntKeys([]int{1, 2, 3, 4}, 2, 2), [][]any{{1, 2}, {3, 4}}},
		"tuples":   {variate.TupleKeys(mixed), mixed},
	} {
		var expected []float32
		for _, path := range entry.paths {
			row := newNormalRequest(3)
			row.Path = path
			expected = append(expected, must(variate.Sample[float32](t.Context(), client, row)).Values...)
		}
		request := newNormalRequest(2, 3)
		request.Keys = entry.keys
		tensor := must(variate.Sample[float32](t.Context(), client, request))
		if !slices.Equal(tensor.Values, expected) {
			t.Errorf("%s: got %v, expected %v", name, tensor.Values, expected)
		}
		if err := client.Verify(t.Context(), tensor.Receipt()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestInvalidKeysAreRejected(t *testing.T) {
	client := connect(t, startServer(t).Address)
	for text, keys := range map[string]variate.Keys{
		"Keys[1] = ":    variate.TextKeys([]string{"a", "\xff"}),
		"Keys[1][0] = ": variate.TupleKeys([][]any{{1}, {1.5}}),
		"keys":          variate.TextKeys([]string(nil)),
	} {
		request := newNormalRequest(2)
		request.Keys = keys
		assertError(t, getError(variate.Sample[float32](t.Context(), client, request)), codes.InvalidArgument, text)
	}
}
