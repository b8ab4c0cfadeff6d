package variate

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"variate.dev/client/go/variatev1"
)

const (
	maxBatchRequests     = 1024
	maxBatchRequestBytes = 4 << 20
)

// Result is the outcome of one request in a batch: a Tensor or an Err.
type Result[T Element] struct {
	Tensor *Tensor[T]
	Err    error
}

// Batch draws many tensors in as few calls as their sizes allow, and returns a Result for each, in order. A rejected
// request fails alone; the error is for a call that failed as a whole.
func Batch[T Element](ctx context.Context, c *Client, requests []Request) ([]Result[T], error) {
	results := make([]Result[T], len(requests))
	var group batchGroup[T]
	dtype := getDtype[T]()
	for i, request := range requests {
		message, err := request.toMessage(dtype)
		if err != nil {
			results[i].Err = err
			continue
		}
		requestBytes, replyBytes := proto.Size(message), estimateReplyBytes(message)
		if len(group.requests) == maxBatchRequests || group.requestBytes+requestBytes > maxBatchRequestBytes ||
			group.replyBytes+replyBytes > maxReplyBytes {
			if err := group.fetch(ctx, c); err != nil {
				return nil, err
			}
			group = batchGroup[T]{}
		}
		group.requests, group.results = append(group.requests, message), append(group.results, &results[i])
		group.requestBytes, group.replyBytes = group.requestBytes+requestBytes, group.replyBytes+replyBytes
	}
	if err := group.fetch(ctx, c); err != nil {
		return nil, err
	}
	return results, nil
}

// batchGroup holds requests that fit one SampleBatch call, or a single one of any size.
type batchGroup[T Element] struct {
	requests     []*variatev1.SampleRequest
	results      []*Result[T]
	requestBytes int
	replyBytes   float64
}

func (g *batchGroup[T]) fetch(ctx context.Context, c *Client) error {
	if len(g.requests) == 0 {
		return nil
	}
	if g.replyBytes > maxReplyBytes {
		return g.fetchSingle(ctx, c, 0)
	}
	var response variatev1.SampleBatchResponse
	request := variatev1.SampleBatchRequest_builder{Requests: g.requests}.Build()
	err := c.invoke(ctx, variatev1.SamplerService_SampleBatch_FullMethodName, request, &response)
	if exceedsMaxCallSeconds(err) {
		for i := range g.requests {
			if err := g.fetchSingle(ctx, c, i); err != nil {
				return err
			}
		}
		return nil
	}
	if err != nil {
		return err
	}
	if len(response.GetResults()) != len(g.requests) {
		return errorf(codes.DataLoss, "got %d results for %d requests", len(response.GetResults()), len(g.requests))
	}
	for i, outcome := range response.GetResults() {
		switch code := codes.Code(outcome.GetError().GetCode()); {
		case !outcome.HasError():
			g.results[i].Tensor, g.results[i].Err = unpackTensor[T](c, g.requests[i], outcome.GetResponse())
		case isRetryable(code):
			if err := g.fetchSingle(ctx, c, i); err != nil {
				return err
			}
		default:
			g.results[i].Err = &Error{code, outcome.GetError().GetMessage()}
		}
	}
	return nil
}

func (g *batchGroup[T]) fetchSingle(ctx context.Context, c *Client, i int) error {
	tensor, err := fetchTensor[T](ctx, c, g.requests[i])
	if code := status.Code(err); isRetryable(code) || code == codes.DeadlineExceeded {
		return err
	}
	*g.results[i] = Result[T]{tensor, err}
	return nil
}

func unpackTensor[T Element](c *Client, request *variatev1.SampleRequest, response *variatev1.SampleResponse) (*Tensor[T], error) {
	raw, err := parseResponse(response)
	if err != nil {
		return nil, err
	}
	tensor, err := allocateTensor[T](c, request, raw.header)
	if err == nil {
		raw.copyTo(asBytes(tensor.Values))
	}
	return tensor, err
}
