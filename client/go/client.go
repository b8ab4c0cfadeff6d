package variate

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	"variate.dev/client/go/variatev1"
)

// Client is a connection to a server or to its replicas. It is safe for concurrent use.
type Client struct {
	settings
	name       string
	connection *grpc.ClientConn
	dns        dnsBuilder
	hasReply   atomic.Bool // Whether any call has had a reply or a pushback.
}

type settings struct {
	tls            *tls.Config
	token          *string
	plaintextToken bool
	retryTimeout   time.Duration
	maxTensorBytes int64
	connectTimeout time.Duration
	dialOptions    []grpc.DialOption
}

// Option configures a Client.
type Option func(*settings)

// WithTLS encrypts the connection. A nil config trusts the system's roots; set Certificates for mutual TLS.
func WithTLS(config *tls.Config) Option {
	if config == nil {
		config = &tls.Config{}
	}
	return func(s *settings) { s.tls = config }
}

// WithToken sends a bearer token with each call. It needs TLS, unless the server has a loopback address.
func WithToken(token string) Option {
	return func(s *settings) { s.token = new(strings.Trim(token, "\ufeff \t\r\n")) }
}

// WithPlaintextToken allows a token without TLS, as in a service mesh that encrypts its traffic.
func WithPlaintextToken() Option { return func(s *settings) { s.plaintextToken = true } }

// WithRetryPatience sets how long a call retries without progress; 0 disables retries. The default is 30 seconds.
// Until the client's first reply, the limit is at most 2 seconds.
func WithRetryPatience(d time.Duration) Option { return func(s *settings) { s.retryTimeout = d } }

// WithConnectTimeout sets how long a server may take to accept a connection. The default is 5 seconds.
func WithConnectTimeout(d time.Duration) Option { return func(s *settings) { s.connectTimeout = d } }

// WithMaxTensorBytes sets the size above which a tensor is rejected instead of allocated, because Go cannot
// recover from a failed allocation. The default is 16 GiB. [Chunks] has no such limit.
func WithMaxTensorBytes(n int64) Option { return func(s *settings) { s.maxTensorBytes = n } }

// WithDialOptions passes options, such as interceptors, to gRPC. They override the client's own.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(s *settings) { s.dialOptions = append(s.dialOptions, options...) }
}

// Connect returns a client for "host:port", or for several of those separated by commas. Calls go round-robin to the
// addresses in a list, or to all addresses of a single name. Nothing is sent before the first call.
func Connect(address string, options ...Option) (*Client, error) {
	s := settings{retryTimeout: 30 * time.Second, maxTensorBytes: 16 << 30, connectTimeout: 5 * time.Second}
	for _, option := range options {
		option(&s)
	}
	addresses := strings.Fields(strings.ReplaceAll(address, ",", " "))
	if len(addresses) == 0 {
		return nil, invalidArgumentf("address = %q: must be host:port, or a list of those", address)
	}
	for i, address := range addresses {
		if isLoopback(address) {
			addresses[i] = strings.ToLower(address) // Go exempts only a lowercase "localhost" from proxies.
		}
	}
	dialOptions, err := s.buildSecurityOptions(addresses)
	if err != nil {
		return nil, err
	}
	target := addresses[0]
	if len(addresses) > 1 {
		target = "replicas:///" + target
		dialOptions = append(dialOptions, grpc.WithResolvers(newListBuilder("replicas", addresses)))
	}
	dns := newDNSBuilder()
	dialOptions = append(dialOptions, grpc.WithResolvers(dns))
	connection, err := grpc.NewClient(target, slices.Concat(dialOptions, s.buildTransportOptions(), s.dialOptions)...)
	if err != nil {
		return nil, invalidArgumentf("address = %q: %v", address, err)
	}
	return &Client{settings: s, name: strings.Join(addresses, ","), connection: connection, dns: dns}, nil
}

// Close ends the client's connections, and any calls in flight.
func (c *Client) Close() error { return c.connection.Close() }

func (c *Client) isClosed() bool { return c.connection.GetState() == connectivity.Shutdown }

// ServerInfo returns one replica's version, algorithms, devices and limits.
func (c *Client) ServerInfo(ctx context.Context) (*variatev1.GetServerInfoResponse, error) {
	info := &variatev1.GetServerInfoResponse{}
	err := c.invoke(ctx, variatev1.SamplerService_GetServerInfo_FullMethodName, &variatev1.GetServerInfoRequest{}, info)
	if err != nil {
		return nil, err
	}
	return info, nil
}

// invoke makes a unary call, with retries.
func (c *Client) invoke(ctx context.Context, method string, request, response any) error {
	for retry := (retrier{client: c}); ; {
		var trailer metadata.MD
		err := c.connection.Invoke(ctx, method, request, response, grpc.Trailer(&trailer))
		if err == nil {
			retry.recordProgress()
			return nil
		}
		if err := retry.waitForRetry(ctx, err, trailer); err != nil {
			return err
		}
	}
}

func (s *settings) buildTransportOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: initialBackoff, Multiplier: 2, Jitter: backoffJitter, MaxDelay: maxBackoff},
			MinConnectTimeout: s.connectTimeout,
		}),
		// Keepalive pings detect a replica that failed without closing its connection.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.WithReadBufferSize(256 << 10),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(newCodec())),
	}
}

func (s *settings) buildSecurityOptions(addresses []string) ([]grpc.DialOption, error) {
	transport := insecure.NewCredentials()
	if s.tls != nil {
		if s.tls.RootCAs.Equal(x509.NewCertPool()) {
			return nil, invalidArgumentf("RootCAs is empty: must hold a CA certificate, or be nil to trust the system's roots")
		}
		transport = credentials.NewTLS(s.tls)
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(transport)}
	if s.token == nil {
		return options, nil
	}
	if *s.token == "" || strings.ContainsFunc(*s.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, invalidArgumentf("token: must be non-empty printable ASCII with no spaces")
	}
	for _, address := range addresses {
		if s.tls == nil && !s.plaintextToken && !isLoopback(address) && !strings.HasPrefix(address, "unix:") {
			return nil, invalidArgumentf("address = %q: a token for a non-loopback address requires WithTLS or WithPlaintextToken", address)
		}
	}
	return append(options, grpc.WithPerRPCCredentials(bearerCredentials{"authorization": "Bearer " + *s.token})), nil
}

func isLoopback(address string) bool {
	address = strings.TrimPrefix(address, "dns:///")
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]") // The port is optional.
	}
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

type bearerCredentials map[string]string

func (b bearerCredentials) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

// RequireTransportSecurity is false because Connect has made that check, with its exceptions.
func (bearerCredentials) RequireTransportSecurity() bool { return false }
