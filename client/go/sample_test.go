package variate_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"

	variate "variate.dev/client/go"
	"variate.dev/client/go/variatev1"
)

func TestSampleMatchesGeneratedStub(t *testing.T) {
	address := startServer(t).Address
	connection := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close()
	plain := func(dtype variatev1.Dtype) []float32 {
		return must(variatev1.NewSamplerServiceClient(connection).Sample(t.Context(), variatev1.SampleRequest_builder{
			Shape:  []int64{9, 50},
			Dtype:  dtype,
			Seed:   variatev1.Seed_builder{Integer: new(int64(-7))}.Build(),
			Path:   []*variatev1.PathStep{variatev1.PathStep_builder{Text: new("é")}.Build()},
			Window: []*variatev1.Slice{variatev1.Slice_builder{Start: 1, Size: new(int64(3)), Step: new(int64(2))}.Build()},
			Normal: variatev1.Normal_builder{Scale: new(1e-4)}.Build(),
		}.Build())).GetTensor().GetFloatValues()
	}
	client, request := connect(t, address), variate.Request{
		Distribution: variate.Normal{}.Scale(1e-4),
		Shape:        []int64{9, 50},
		Seed:         variate.IntSeed(-7),
		Path:         []any{"é"},
		Window:       []variate.Slice{variate.From(1).Size(3).Step(2)},
	}
	singles := must(variate.Sample[float32](t.Context(), client, request))
	if !slices.Equal(singles.Shape, []int64{3, 50}) || singles.Algorithm != "v1" {
		t.Errorf("shape %v, algorithm %q", singles.Shape, singles.Algorithm)
	}
	for dtype, values := range map[variatev1.Dtype][]float32{
		variatev1.Dtype_DTYPE_FLOAT32:  singles.Values,
		variatev1.Dtype_DTYPE_FLOAT16:  widen(must(variate.Sample[variate.Float16](t.Context(), client, request))),
		variatev1.Dtype_DTYPE_BFLOAT16: widen(must(variate.Sample[variate.BFloat16](t.Context(), client, request))),
	} {
		if expected := plain(dtype); !slices.Equal(values, expected) {
			t.Errorf("%v: got %v, expected %v", dtype, values, expected)
		}
	}
}

func widen[T interface {
	variate.Element
	Float32() float32
}](tensor *variate.Tensor[T]) (values []float32) {
	for _, value := range tensor.Values {
		values = append(values, value.Float32())
	}
	return values
}

func assertValues[T variate.Element](t *testing.T, client *variate.Client, distribution variate.Distribution, expected ...T) {
	t.Helper()
	request := variate.Request{Distribution: distribution, Shape: []int64{int64(len(expected))}}
	if got := must(variate.Sample[T](t.Context(), client, request)).Values; !slices.Equal(got, expected) {
		t.Errorf("%T: got %v, expected %v", distribution, got, expected)
	}
}

func TestDegenerateDistributions(t *testing.T) {
	client := connect(t, startServer(t).Address)
	assertValues(t, client, variate.Normal{}.Loc(9).LocArray(variate.ArrayOf([]int16{1, -2})).Scale(0), 1.0, -2.0)
	assertValues(t, client, variate.Normal{}.LocArray(variate.ArrayOf([]int16{1, -2})).Loc(9).Scale(0), 9.0, 9.0)
	assertValues(t, client, variate.Bernoulli{}.PArray(variate.ArrayOf([]float32{0, 1})), false, true)
	assertValues[int8](t, client, variate.Multinomial{}.Weights(variate.ArrayOf([]float64{0, 0, 3})).Replacement(true), 2, 2)
	assertValues[int64](t, client, variate.Integers{}.Low(math.MinInt64).High(math.MinInt64+1), math.MinInt64)
	assertValues[uint64](t, client,
		variate.Integers{}.LowDecimal("18446744073709551615").HighDecimal("18446744073709551616"), math.MaxUint64)
}

func TestEachDrawIsOneCall(t *testing.T) {
	server := startServer(t)
	client := connect(t, server.Address)
	const fits = 1<<20 - 256
	small := must(variate.Sample[float32](t.Context(), client, newNormalRequest(fits)))
	large := must(variate.Sample[float32](t.Context(), client, newNormalRequest(1<<20)))
	corner := newNormalRequest(1<<30, 1<<29)
	corner.Window = []variate.Slice{variate.From(1<<30 - 2), variate.From(0).Step(1 << 28)}
	if shape := must(variate.Sample[float32](t.Context(), client, corner)).Shape; !slices.Equal(shape, []int64{2, 2}) {
		t.Errorf("the corner has shape %v", shape)
	}
	if len(large.Values) != 1<<20 || !slices.Equal(small.Values, large.Values[:fits]) {
		t.Error("the streamed tensor does not extend the small one")
	}
	waitUntil(t, "two Sample calls and one SampleStream", func() bool {
		return server.sumMetric("variate_calls_total", `"Sample"`) == 2 && server.sumMetric("variate_calls_total", "") == 3
	})
}

func TestEmptyAndScalarShapes(t *testing.T) {
	client := connect(t, startServer(t).Address)
	noRows := newNormalRequest(5, 3)
	noRows.Window = []variate.Slice{variate.From(2).Size(0)}
	for expected, requests := range [][]variate.Request{{newNormalRequest(0, 3), noRows}, {newNormalRequest()}} {
		for _, request := range requests {
			if got := must(variate.Sample[float64](t.Context(), client, request)); len(got.Values) != expected {
				t.Errorf("%v has %d values, expected %d", request, len(got.Values), expected)
			}
		}
	}
}

func TestSeeds(t *testing.T) {
	client := connect(t, startServer(t).Address)
	draw := func(seed variate.Seed) *variate.Tensor[float64] {
		request := newNormalRequest(2)
		request.Seed = seed
		return must(variate.Sample[float64](t.Context(), client, request))
	}
	seen := map[float64]variate.Seed{}
	for _, seed := range []variate.Seed{
		{}, {}, variate.IntSeed(0), variate.IntSeed(42), variate.TextSeed("42"), variate.TextSeed(""),
		variate.IntSeed(-1), variate.IntSeed(uint64(math.MaxUint64)),
		variate.PairSeed(0, 0), variate.PairSeed(-1, uint64(math.MaxUint64)),
	} {
		tensor := draw(seed)
		if seed != (variate.Seed{}) && tensor.Seed != seed || !slices.Equal(draw(tensor.Seed).Values, tensor.Values) {
			t.Errorf("the seed %v was returned as %v, or does not replay", seed, tensor.Seed)
		}
		if other, repeated := seen[tensor.Values[0]]; repeated {
			t.Errorf("the seeds %v and %v give the same values", other, seed)
		}
		seen[tensor.Values[0]] = seed
	}
	if variate.IntSeed(uint8(42)) != variate.IntSeed(int64(42)) {
		t.Error("one value is two seeds")
	}
}

func TestErrorsNameInvalidParameter(t *testing.T) {
	client := connect(t, startServer(t).Address)
	for text, request := range map[string]variate.Request{
		"scale":     {Distribution: variate.Normal{}.Scale(-1), Shape: []int64{1 << 30}},
		"shape":     newNormalRequest(-1),
		"loc":       {Distribution: variate.Normal{}.LocArray(variate.Array{}), Shape: []int64{2}},
		"Algorithm": {Distribution: variate.Normal{}, Algorithm: "\xff"},
		"Path[0]":   {Distribution: variate.Normal{}, Path: []any{"\xff"}},
		"High(math.Inf(1)) for a one-sided truncation, or High(loc + 2*scale)": {
			Distribution: variate.TruncatedNormal{}.Low(0),
		},
		"Low(math.Inf(-1)) for a one-sided truncation, or Low(loc - 2*scale)": {
			Distribution: variate.TruncatedNormal{}.HighArray(variate.ArrayOf([]float64{0})),
		},
		"Distribution": {Shape: []int64{1}},
		"Path[1]":      {Distribution: variate.Normal{}, Path: []any{"a", 1.5}},
		"UTF-8":        {Distribution: variate.Normal{}, Seed: variate.TextSeed("\xff")},
	} {
		assertError(t, getError(variate.Sample[float32](t.Context(), client, request)), codes.InvalidArgument, text)
	}
	assertError(t, getError(variate.Sample[float32](t.Context(), client, newNormalRequest(1<<50))), codes.ResourceExhausted, "Chunks")
}

func TestChunksFromAnOffset(t *testing.T) {
	client := connect(t, startServer(t).Address)
	expected := must(variate.Sample[float64](t.Context(), client, newNormalRequest(100, 10))).Values
	var kept [][]float64
	for chunk, err := range variate.Chunks[float64](t.Context(), client, newNormalRequest(100, 10),
		variate.StartAt(5), variate.MaxChunkElements(64)) {
		if err != nil || len(chunk.Values) > 64 || chunk.Values[0] != expected[chunk.Offset] {
			t.Fatalf("chunk %v, error %v", chunk, err)
		}
		kept = append(kept, chunk.Values)
	}
	if !slices.Equal(slices.Concat(kept...), expected[5:]) {
		t.Error("the chunks differ from the whole tensor")
	}
}

func TestBatchOfAnySize(t *testing.T) {
	client := connect(t, startServer(t).Address)
	requests := []variate.Request{newNormalRequest(3), newNormalRequest(-1), {}, newNormalRequest(2 << 20), newNormalRequest(700_000), newNormalRequest(700_001)}
	for size := range int64(3000) {
		requests = append(requests, newNormalRequest(size%7))
	}
	expected := must(variate.Sample[float32](t.Context(), client, newNormalRequest(2<<20))).Values
	for i, result := range must(variate.Batch[float32](t.Context(), client, requests)) {
		if i == 1 || i == 2 {
			assertError(t, result.Err, codes.InvalidArgument, "")
		} else if result.Err != nil || !slices.Equal(result.Tensor.Values, expected[:requests[i].Shape[0]]) {
			t.Fatalf("result %d is wrong; its error is %v", i, result.Err)
		}
	}
}
