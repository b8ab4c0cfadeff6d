package variate_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	variate "variate.dev/client/go"
	"variate.dev/client/go/variatev1"
)

// busyService rejects its first call with a pushback.
type busyService struct {
	variatev1.UnimplementedSamplerServiceServer
	pushback string
	mutex    sync.Mutex
	arrivals []time.Time
}

func (s *busyService) GetServerInfo(ctx context.Context, _ *variatev1.GetServerInfoRequest) (*variatev1.GetServerInfoResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.arrivals = append(s.arrivals, time.Now()); len(s.arrivals) > 1 {
		return &variatev1.GetServerInfoResponse{}, nil
	}
	grpc.SetTrailer(ctx, metadata.Pairs("grpc-retry-pushback-ms", s.pushback))
	return nil, status.Error(codes.ResourceExhausted, "busy")
}

func TestPushbackDelaysOrForbidsARetry(t *testing.T) {
	service := &busyService{pushback: "300"}
	must(connect(t, startFake(t, service)).ServerInfo(t.Context()))
	service.mutex.Lock()
	defer service.mutex.Unlock()
	if waited := service.arrivals[1].Sub(service.arrivals[0]); waited < 300*time.Millisecond {
		t.Errorf("retried after %v", waited)
	}
	for _, pushback := range []string{"-1", "soon", "3600000"} {
		client := connect(t, startFake(t, &busyService{pushback: pushback}))
		assertError(t, getError(client.ServerInfo(t.Context())), codes.ResourceExhausted, "busy")
	}
}

// flakyService sends one element of three on each stream, and then returns `end`.
type flakyService struct {
	variatev1.UnimplementedSamplerServiceServer
	end         error
	offsetError int64
	requests    chan *variatev1.SampleRequest
}

func (s *flakyService) SampleStream(request *variatev1.SampleStreamRequest, stream variatev1.SamplerService_SampleStreamServer) error {
	s.requests <- request.GetRequest()
	stream.Send(variatev1.SampleStreamResponse_builder{
		Algorithm: "v7",
		Offset:    request.GetOffset() + s.offsetError,
		Tensor: variatev1.Tensor_builder{
			Dtype: variatev1.Dtype_DTYPE_UINT8, Shape: []int64{3}, Data: []byte{byte(10 + request.GetOffset())},
		}.Build(),
	}.Build())
	return s.end
}

func (s *flakyService) read(t *testing.T) (values []uint8, err error) {
	s.requests = make(chan *variatev1.SampleRequest, 8)
	request := variate.Request{Distribution: variate.Integers{}.High(99), Shape: []int64{3}}
	for chunk, err := range variate.Chunks[uint8](t.Context(), connect(t, startFake(t, s)), request) {
		if err != nil {
			return values, err
		}
		values = append(values, chunk.Values...)
	}
	return values, nil
}

func TestResumeKeepsSeedAndAlgorithm(t *testing.T) {
	service := &flakyService{end: status.Error(codes.Unavailable, "gone")}
	if values := must(service.read(t)); !slices.Equal(values, []uint8{10, 11, 12}) {
		t.Fatalf("got %v", values)
	}
	first, second := <-service.requests, <-service.requests
	if !first.HasSeed() || !proto.Equal(first.GetSeed(), second.GetSeed()) || second.GetAlgorithm() != "v7" {
		t.Errorf("%v was resumed as %v", first, second)
	}
}

func TestRejectsTruncatedStreamAndWrongOffset(t *testing.T) {
	assertError(t, getError((&flakyService{}).read(t)), codes.DataLoss, "ended early")
	assertError(t, getError((&flakyService{offsetError: 1}).read(t)), codes.DataLoss, "expected element 0")
}

// costlyService rejects unary calls as the server does above max_call_seconds.
type costlyService struct{ flakyService }

var errTooCostly = status.Error(codes.InvalidArgument, "the limit is 600 (max_call_seconds)")

func (*costlyService) Sample(context.Context, *variatev1.SampleRequest) (*variatev1.SampleResponse, error) {
	return nil, errTooCostly
}

func (*costlyService) SampleBatch(context.Context, *variatev1.SampleBatchRequest) (*variatev1.SampleBatchResponse, error) {
	return nil, errTooCostly
}

func TestStreamsDrawAboveMaxCallSeconds(t *testing.T) {
	service := &costlyService{flakyService{end: errors.New("reset"), requests: make(chan *variatev1.SampleRequest, 16)}}
	client := connect(t, startFake(t, service))
	request := variate.Request{Distribution: variate.Integers{}.High(99), Shape: []int64{3}}
	results := must(variate.Batch[uint8](t.Context(), client, []variate.Request{request, request}))
	results = append(results, variate.Result[uint8]{Tensor: must(variate.Sample[uint8](t.Context(), client, request))})
	for i, result := range results {
		if values := must(result.Tensor, result.Err).Values; !slices.Equal(values, []uint8{10, 11, 12}) {
			t.Errorf("result %d: got %v", i, values)
		}
	}
}

func TestBoundaryParametersReachServerUnchanged(t *testing.T) {
	service := &flakyService{end: status.Error(codes.Unimplemented, ""), requests: make(chan *variatev1.SampleRequest, 1)}
	client := connect(t, startFake(t, service))
	for expected, distribution := range map[string]variate.Distribution{
		`"uniform":{"low":2.5,"high":2.5}`: variate.Uniform{}.Low(2.5).High(2.5),
		`"gamma":{"alpha":0}`:              variate.Gamma{}.Alpha(0),
		`"studentT":{"df":"Infinity"}`:     variate.StudentT{}.Df(math.Inf(1)),
		`"integers":{"high":"0"}`:          variate.Integers{}.High(0),
		`"multinomial":{"topK":"0"}`:       variate.Multinomial{}.TopK(0),
		`"multinomial":{"topK":"-1"}`:      variate.Multinomial{}.TopK(-1),
	} {
		for range variate.Chunks[uint8](t.Context(), client, variate.Request{Distribution: distribution}) {
			break
		}
		actual := strings.ReplaceAll(string(must(protojson.Marshal(<-service.requests))), " ", "")
		if !strings.Contains(actual, expected) {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}
