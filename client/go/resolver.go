package variate

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

const minResolutionInterval = time.Second

func newListBuilder(scheme string, addresses []string) resolver.Builder {
	var state resolver.State
	for _, address := range addresses {
		state.Addresses = append(state.Addresses, resolver.Address{Addr: address, ServerName: address})
	}
	builder := manual.NewBuilderWithScheme(scheme)
	builder.InitialState(state)
	return builder
}

// dnsBuilder runs a new instance of gRPC's DNS resolver for each lookup. One instance waits 30 seconds between
// lookups, and the setting for that interval would affect every channel in the process.
type dnsBuilder struct {
	resolver.Builder
	requests chan struct{}
}

func newDNSBuilder() dnsBuilder { return dnsBuilder{resolver.Get("dns"), make(chan struct{}, 1)} }

// requestResolution schedules a lookup, unless one is already scheduled.
func (b dnsBuilder) requestResolution() {
	select {
	case b.requests <- struct{}{}:
	default:
	}
}

func (b dnsBuilder) Build(target resolver.Target, conn resolver.ClientConn, options resolver.BuildOptions) (resolver.Resolver, error) {
	ctx, cancel := context.WithCancel(context.Background())
	r := &dnsResolver{builder: b, cancel: cancel}
	r.group.Go(func() {
		for ctx.Err() == nil {
			if err := b.resolveOnce(ctx, target, conn, options); err != nil {
				conn.ReportError(err)
				b.requestResolution()
			}
			receive(ctx, time.After(minResolutionInterval))
			receive(ctx, b.requests)
		}
	})
	return r, nil
}

func (b dnsBuilder) resolveOnce(ctx context.Context, target resolver.Target, conn resolver.ClientConn, options resolver.BuildOptions) error {
	observer := lookupObserver{conn, make(chan error, 1)}
	lookup, err := b.Builder.Build(target, observer, options)
	if err != nil {
		return err
	}
	defer lookup.Close()
	return receive(ctx, observer.result)
}

// receive returns the channel's next value, or the zero value when ctx ends.
func receive[T any](ctx context.Context, channel <-chan T) (value T) {
	select {
	case value = <-channel:
	case <-ctx.Done():
	}
	return value
}

type dnsResolver struct {
	builder dnsBuilder
	cancel  context.CancelFunc
	group   sync.WaitGroup
}

func (r *dnsResolver) ResolveNow(resolver.ResolveNowOptions) { r.builder.requestResolution() }

func (r *dnsResolver) Close() {
	r.cancel()
	r.group.Wait()
}

// lookupObserver forwards a lookup's addresses to the channel, and sends its first outcome to result.
type lookupObserver struct {
	resolver.ClientConn
	result chan error
}

func (o lookupObserver) UpdateState(state resolver.State) error {
	err := o.ClientConn.UpdateState(state)
	o.ReportError(err)
	return err
}

func (o lookupObserver) ReportError(err error) {
	select {
	case o.result <- err:
	default:
	}
}
