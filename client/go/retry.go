package variate

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	initialBackoff = 50 * time.Millisecond
	maxBackoff     = time.Second
	backoffJitter  = 0.2
	// firstReplyTimeout limits retries until a client's first reply, so that a wrong address fails promptly.
	firstReplyTimeout = 2 * time.Second
	pushbackKey       = "grpc-retry-pushback-ms"
)

// retrier applies the retry policy of docs/api.md to the attempts of one call.
type retrier struct {
	client           *Client
	failureCount     int // Since the last progress.
	firstFailureTime time.Time
}

func (r *retrier) recordProgress() {
	r.client.hasReply.Store(true)
	r.failureCount = 0
}

// waitForRetry sleeps until the next attempt is due, or returns the error that ends the call.
func (r *retrier) waitForRetry(ctx context.Context, failure error, trailer metadata.MD) error {
	cause := status.Convert(failure)
	if cause.Code() == codes.Unavailable {
		r.client.dns.requestResolution()
	}
	if delay, shouldRetry := r.computeDelay(cause.Code(), trailer); shouldRetry && !r.client.isClosed() {
		select {
		case <-time.After(delay):
			return nil
		case <-ctx.Done():
			return errorf(status.FromContextError(ctx.Err()).Code(), "%s: %v; last error: %s",
				r.client.name, ctx.Err(), cause.Message())
		}
	}
	if cause.Code() == codes.InvalidArgument {
		return invalidArgumentf("%s", cause.Message())
	}
	return errorf(cause.Code(), "%s: %s", r.client.name, cause.Message())
}

func (r *retrier) computeDelay(code codes.Code, trailer metadata.MD) (delay time.Duration, shouldRetry bool) {
	if r.failureCount == 0 {
		r.firstFailureTime = time.Now()
	}
	backoff := min(initialBackoff<<min(r.failureCount, 16), maxBackoff)
	r.failureCount++
	delay = time.Duration(float64(backoff) * (1 + backoffJitter*(2*rand.Float64()-1)))
	shouldRetry = isRetryable(code)
	if pushback := trailer.Get(pushbackKey); len(pushback) > 0 {
		// By gRFC A6, a negative or malformed pushback forbids a retry.
		milliseconds, err := strconv.ParseUint(pushback[0], 10, 31)
		delay = max(delay, time.Duration(milliseconds)*time.Millisecond)
		shouldRetry = err == nil && (shouldRetry || code == codes.ResourceExhausted)
		r.client.hasReply.Store(true)
	}
	timeout := r.client.retryTimeout
	if !r.client.hasReply.Load() {
		timeout = min(timeout, firstReplyTimeout)
	}
	return delay, shouldRetry && time.Since(r.firstFailureTime)+delay <= timeout
}

// isRetryable includes the codes that a stream reset by a proxy or by a stopping server produces.
func isRetryable(code codes.Code) bool {
	return code == codes.Unavailable || code == codes.Canceled || code == codes.Internal || code == codes.Unknown
}
