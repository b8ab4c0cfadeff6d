package variate_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	variate "variate.dev/client/go"
)

const benchElements = 1 << 26

func BenchmarkChunks(b *testing.B) {
	client := connect(b, startServer(b, "--threads=1").Address)
	for name, options := range map[string][]variate.ChunkOption{"allocated": nil, "reused": {variate.ReuseValues()}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(4 * benchElements)
			for b.Loop() {
				for chunk, err := range variate.Chunks[float32](b.Context(), client, newNormalRequest(benchElements), options...) {
					must(chunk, err)
				}
			}
		})
	}
}

func BenchmarkLargeSample(b *testing.B) {
	client := connect(b, startServer(b, "--threads=1").Address)
	b.SetBytes(4 * benchElements)
	for b.Loop() {
		must(variate.Sample[float32](b.Context(), client, newNormalRequest(benchElements)))
	}
}

func BenchmarkSmallSample(b *testing.B) {
	client := connect(b, startServer(b, "--threads=1").Address)
	var latencies []time.Duration
	for b.Loop() {
		start := time.Now()
		must(variate.Sample[float32](b.Context(), client, newNormalRequest(16)))
		latencies = append(latencies, time.Since(start))
	}
	slices.Sort(latencies)
	b.ReportMetric(latencies[len(latencies)/2].Seconds()*1e6, "p50-us")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1e6, "p99-us")
}

// BenchmarkKeys prints this client's row of `make bench-keys`.
func BenchmarkKeys(b *testing.B) {
	client := connect(b, startServer(b, "--threads=1").Address)
	keys := make([]string, 100_000)
	for i := range keys {
		keys[i] = fmt.Sprint("user-", i)
	}
	experiment := variate.Request{
		Distribution: variate.Multinomial{}.Weights(variate.ArrayOf([]float64{0.9, 0.1})),
		Shape:        []int64{1},
		Seed:         variate.TextSeed("checkout-test"),
	}
	keyedMs, keyed := measureShortest(10, func() []int64 {
		request := experiment
		request.Shape, request.Keys = []int64{int64(len(keys)), 1}, variate.TextKeys(keys)
		return must(variate.Sample[int64](b.Context(), client, request)).Values
	})
	batchedMs, batched := measureShortest(2, func() (arms []int64) {
		requests := slices.Repeat([]variate.Request{experiment}, len(keys))
		for i, key := range keys {
			requests[i].Path = []any{key}
		}
		for _, result := range must(variate.Batch[int64](b.Context(), client, requests)) {
			arms = append(arms, must(result.Tensor, result.Err).Values[0])
		}
		return arms
	})
	if !slices.Equal(keyed, batched) {
		b.Fatal("the arms from keys differ from those from batches")
	}
	fmt.Printf("| Go | %.1f | %.0f | %.0f |\n", keyedMs, batchedMs, batchedMs/keyedMs)
}

func measureShortest(runCount int, assignArms func() []int64) (milliseconds float64, arms []int64) {
	times := make([]time.Duration, runCount)
	for run := range times {
		start := time.Now()
		arms = assignArms()
		times[run] = time.Since(start)
	}
	return slices.Min(times).Seconds() * 1e3, arms
}
