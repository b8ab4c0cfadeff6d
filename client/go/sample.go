package variate

import (
	"context"
	"iter"
	"math"
	"slices"

	"google.golang.org/grpc/codes"

	"variate.dev/client/go/variatev1"
)

// Tensor is the result of a draw.
type Tensor[T Element] struct {
	// Values are in row-major order.
	Values []T
	// Shape is the window's.
	Shape []int64
	// Seed and Algorithm, with the rest of the request, reproduce these values.
	Seed      Seed
	Algorithm string

	request *variatev1.SampleRequest
}

// Sample returns the tensor that request describes, with elements of type T.
func Sample[T Element](ctx context.Context, c *Client, request Request) (*Tensor[T], error) {
	message, err := request.toMessage(getDtype[T]())
	if err != nil {
		return nil, err
	}
	return fetchTensor[T](ctx, c, message)
}

func fetchTensor[T Element](ctx context.Context, c *Client, request *variatev1.SampleRequest) (*Tensor[T], error) {
	var tensor *Tensor[T]
	for raw, err := range c.fetch(ctx, request) {
		if err == nil && tensor == nil {
			tensor, err = allocateTensor[T](c, request, raw.header)
		}
		if err != nil {
			return nil, err
		}
		raw.copyTo(asBytes(tensor.Values[raw.offset:]))
	}
	return tensor, nil
}

func allocateTensor[T Element](c *Client, request *variatev1.SampleRequest, h header) (*Tensor[T], error) {
	if h.dtype != getDtype[T]() {
		return nil, invalidArgumentf("dtype = %v: does not match the element type %T", h.dtype, *new(T))
	}
	if limit := min(c.maxTensorBytes, math.MaxInt); h.elementCount() > limit/getElementSize(h.dtype) {
		return nil, errorf(codes.ResourceExhausted,
			"shape = %v: the tensor exceeds %d bytes; use Chunks, a Window or WithMaxTensorBytes", h.shape, limit)
	}
	return &Tensor[T]{make([]T, h.elementCount()), h.shape, parseSeed(request.GetSeed()), h.algorithm, request}, nil
}

// Chunk is a contiguous range of a tensor's elements.
type Chunk[T Element] struct {
	Values []T
	// Offset is the row-major index of Values[0] in the window.
	Offset int64
	// Shape is the whole window's.
	Shape []int64
	// Seed and Algorithm, with the rest of the request, reproduce these values.
	Seed      Seed
	Algorithm string
}

type chunkSettings struct {
	offset, maxElements int64
	reuse               bool
}

// ChunkOption configures [Chunks].
type ChunkOption func(*chunkSettings)

// StartAt skips the window's first offset elements, at no cost.
func StartAt(offset int64) ChunkOption { return func(s *chunkSettings) { s.offset = offset } }

// MaxChunkElements limits a chunk's length. By default a chunk is about 1 MiB.
func MaxChunkElements(n int64) ChunkOption { return func(s *chunkSettings) { s.maxElements = n } }

// ReuseValues lets each chunk overwrite the Values of the previous chunk, which avoids allocation.
func ReuseValues() ChunkOption { return func(s *chunkSettings) { s.reuse = true } }

// Chunks iterates over a tensor of any size in constant memory, with backpressure from the loop. An error ends the
// iteration, and leaving the loop cancels the call.
func Chunks[T Element](ctx context.Context, c *Client, request Request, options ...ChunkOption) iter.Seq2[Chunk[T], error] {
	var settings chunkSettings
	for _, option := range options {
		option(&settings)
	}
	message, err := request.toMessage(getDtype[T]())
	return func(yield func(Chunk[T], error) bool) {
		if err != nil {
			yield(Chunk[T]{}, err)
			return
		}
		var values []T
		for raw, err := range c.stream(ctx, message, settings) {
			if err != nil {
				yield(Chunk[T]{}, err)
				return
			}
			if !settings.reuse || int64(cap(values)) < raw.count {
				values = make([]T, raw.count)
			}
			values = values[:raw.count]
			raw.copyTo(asBytes(values))
			chunk := Chunk[T]{values, raw.offset, slices.Clone(raw.shape), parseSeed(message.GetSeed()), raw.algorithm}
			if !yield(chunk, nil) {
				return
			}
		}
	}
}
