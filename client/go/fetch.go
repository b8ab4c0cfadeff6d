package variate

import (
	"context"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"variate.dev/client/go/variatev1"
)

// header is the metadata of the whole window, from the first reply.
type header struct {
	dtype     variatev1.Dtype
	shape     []int64
	algorithm string
}

func parseHeader(algorithm string, tensor *variatev1.Tensor) header {
	return header{tensor.GetDtype(), tensor.GetShape(), algorithm}
}

func (h header) elementCount() int64 {
	product := int64(1)
	for _, extent := range h.shape {
		product *= extent
	}
	return product
}

// rawChunk is a contiguous range of a window's elements. Its data is valid until the next chunk is requested.
type rawChunk struct {
	header
	offset, count int64
	data          [][]byte
}

func (c rawChunk) copyTo(destination []byte) {
	for _, piece := range c.data {
		destination = destination[copy(destination, piece):]
	}
}

// parseResponse checks and unpacks a reply that holds an entire window.
func parseResponse(response *variatev1.SampleResponse) (rawChunk, error) {
	h, data := parseHeader(response.GetAlgorithm(), response.GetTensor()), response.GetTensor().GetData()
	if int64(len(data)) != h.elementCount()*getElementSize(h.dtype) {
		return rawChunk{}, errorf(codes.DataLoss, "the reply has %d bytes for %v of shape %v", len(data), h.dtype, h.shape)
	}
	return rawChunk{h, 0, h.elementCount(), [][]byte{data}}, nil
}

// fetch yields a window in order: from Sample if it is within that method's limits, else from SampleStream.
func (c *Client) fetch(ctx context.Context, request *variatev1.SampleRequest) iter.Seq2[rawChunk, error] {
	if estimateReplyBytes(request) > maxReplyBytes {
		return c.stream(ctx, request, chunkSettings{})
	}
	return func(yield func(rawChunk, error) bool) {
		var response variatev1.SampleResponse
		switch err := c.invoke(ctx, variatev1.SamplerService_Sample_FullMethodName, request, &response); {
		case exceedsMaxCallSeconds(err):
			c.stream(ctx, request, chunkSettings{})(yield)
		case err != nil:
			yield(rawChunk{}, err)
		default:
			yield(parseResponse(&response))
		}
	}
}

// stream yields at least one chunk. A failed stream resumes at the same offset on any replica.
func (c *Client) stream(ctx context.Context, request *variatev1.SampleRequest, s chunkSettings) iter.Seq2[rawChunk, error] {
	return func(yield func(rawChunk, error) bool) {
		progress := streamProgress{retry: retrier{client: c}, yield: yield, next: variatev1.SampleStreamRequest_builder{
			Request: request, Offset: s.offset, MaxChunkElements: s.maxElements,
		}.Build()}
		for {
			trailer, err := progress.runAttempt(ctx)
			if err == nil {
				return
			}
			if err := progress.retry.waitForRetry(ctx, err, trailer); err != nil {
				yield(rawChunk{}, err)
				return
			}
		}
	}
}

type streamProgress struct {
	retry  retrier
	yield  func(rawChunk, error) bool
	next   *variatev1.SampleStreamRequest // Requests the remaining elements.
	header *header
}

// runAttempt reads one stream. It returns no error when the window is complete or the consumer has stopped.
func (p *streamProgress) runAttempt(ctx context.Context) (metadata.MD, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := p.retry.client.connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true},
		variatev1.SamplerService_SampleStream_FullMethodName)
	if err != nil {
		return nil, err
	}
	// After io.EOF here, receiving gives the status. Sending the only request also closes that direction.
	if err := stream.SendMsg(p.next); err != nil && err != io.EOF {
		return nil, err
	}
	for {
		var r reply
		switch err := stream.RecvMsg(&r); {
		case err != nil && p.header != nil && p.next.GetOffset() == p.header.elementCount():
			return nil, nil
		case err == io.EOF:
			return nil, errorf(codes.DataLoss, "the stream ended early, at element %d", p.next.GetOffset())
		case err != nil:
			return stream.Trailer(), err
		}
		if more, err := p.yieldReply(&r); !more {
			return nil, err
		}
	}
}

func (p *streamProgress) yieldReply(r *reply) (more bool, err error) {
	defer r.free()
	if p.header == nil {
		p.header = new(parseHeader(r.header.GetAlgorithm(), r.header.GetTensor()))
		p.next.SetRequest(withAlgorithm(p.next.GetRequest(), p.header.algorithm))
	}
	offset, width := p.next.GetOffset(), getElementSize(p.header.dtype)
	count := int64(r.size) / width
	if r.header.GetOffset() != offset || int64(r.size)%width != 0 || count > p.header.elementCount()-offset {
		return false, errorf(codes.DataLoss, "expected element %d of %d, but got %d bytes at element %d",
			offset, p.header.elementCount(), r.size, r.header.GetOffset())
	}
	p.next.SetOffset(offset + count)
	p.retry.client.hasReply.Store(true)
	if count > 0 {
		p.retry.recordProgress()
	}
	return p.yield(rawChunk{*p.header, offset, count, r.data()}, nil), nil
}
