package variate_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	variate "variate.dev/client/go"
)

func TestStreamResumesOnAnotherReplica(t *testing.T) {
	replicas := []*server{startServer(t), startServer(t)}
	client := connect(t, replicas[0].Address+","+replicas[1].Address)
	request := variate.Request{Distribution: variate.Uniform{}, Shape: []int64{24 << 20}} // Exceeds the transport's buffers.
	var values []float32
	var remainingReplica *server
	for chunk, err := range variate.Chunks[float32](t.Context(), client, request, variate.ReuseValues()) {
		if err != nil {
			t.Fatal(err)
		}
		if remainingReplica == nil {
			busy := slices.IndexFunc(replicas, func(s *server) bool { return s.sumMetric("variate_calls_in_flight", "") > 0 })
			replicas[busy].kill()
			remainingReplica, request.Seed = replicas[1-busy], chunk.Seed
		}
		values = append(values, chunk.Values...)
	}
	waitUntil(t, "the second replica to send only the remaining elements", func() bool {
		resumed := remainingReplica.sumMetric("variate_elements_total", "")
		return resumed > 0 && resumed < float64(len(values))
	})
	if !slices.Equal(values, must(variate.Sample[float32](t.Context(), client, request)).Values) {
		t.Error("the resumed stream differs from an uninterrupted one")
	}
}

func TestBalancesCallsOverHealthyReplicas(t *testing.T) {
	a, b := startServer(t), startServer(t)
	client := connect(t, strings.Join([]string{reserveClosedPort(t), a.Address, listenWithoutReplying(t), b.Address}, ", "))
	waitUntil(t, "calls on both replicas", func() bool {
		must(variate.Sample[float32](t.Context(), client, newNormalRequest(1)))
		return a.sumMetric("variate_calls_total", "") > 1 && b.sumMetric("variate_calls_total", "") > 1
	})
}

func TestLoopbackBypassesProxy(t *testing.T) {
	_, port, _ := strings.Cut(startServer(t).Address, ":")
	for _, host := range []string{"127.0.0.1", "localhost", "LocalHost", "dns:///LOCALHOST", "[::ffff:127.0.0.1]"} {
		if err := getError(connect(t, host+":"+port, variate.WithToken("t")).ServerInfo(t.Context())); err != nil {
			t.Error(err)
		}
	}
}

func TestErrorNamesUnreachableAddress(t *testing.T) {
	for _, address := range []string{reserveClosedPort(t), listenWithoutReplying(t)} {
		t.Run(address, func(t *testing.T) {
			t.Parallel()
			client := connect(t, address, variate.WithConnectTimeout(100*time.Millisecond))
			assertError(t, getError(client.ServerInfo(t.Context())), codes.Unavailable, address)
		})
	}
}

func TestDeadlineAndCancellationEndServerCall(t *testing.T) {
	server := startServer(t)
	client, unbounded := connect(t, server.Address), newNormalRequest(1<<50)
	shortContext, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := variate.Record[float32](shortContext, client, unbounded); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}
	cancellable, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range variate.Chunks[float32](cancellable, client, unbounded) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("after cancelling: %v", last)
	}
	for range variate.Chunks[float32](t.Context(), client, unbounded) {
		break
	}
	waitUntil(t, "the calls to end", func() bool { return server.sumMetric("variate_calls_in_flight", "") == 0 })
	client.Close()
	assertError(t, getError(client.ServerInfo(t.Context())), codes.Canceled, "clos")
}

func TestMutualTLSAndTokens(t *testing.T) {
	directory := t.TempDir()
	runCommand(t, ".", nil, repository+"/tests/clients/make-certificates", directory)
	getPath := func(name string) string { return directory + "/" + name }
	writeFile(t, getPath("tokens"), "a-token-for-the-tests\n")
	address := startServerOn(t, "localhost", "--tls_cert="+getPath("server.pem"), "--tls_key="+getPath("server.key"),
		"--tls_client_ca="+getPath("ca.pem"), "--token_file="+getPath("tokens")).Address
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(getPath("ca.pem"))))
	identity := []tls.Certificate{must(tls.LoadX509KeyPair(getPath("client.pem"), getPath("client.key")))}
	sampleOnce := func(address string, config *tls.Config, token string) error {
		client := connect(t, address, variate.WithTLS(config), variate.WithToken(token), variate.WithRetryPatience(0))
		return getError(variate.Sample[float32](t.Context(), client, newNormalRequest(2<<20)))
	}
	trusted, token := &tls.Config{RootCAs: roots, Certificates: identity}, string(must(os.ReadFile(getPath("tokens"))))
	if err := errors.Join(sampleOnce(address, trusted, token), sampleOnce(reserveClosedPort(t)+","+address, trusted, token)); err != nil {
		t.Error(err)
	}
	assertError(t, sampleOnce(address, trusted, "wrong"), codes.Unauthenticated, address)
	assertError(t, sampleOnce(address, &tls.Config{RootCAs: roots}, token), codes.Unavailable, address)
	assertError(t, sampleOnce(address, &tls.Config{Certificates: identity}, token), codes.Unavailable, "certificate")
}

// Connect opens no connection, so these addresses are never used.
func TestRejectsInvalidSettings(t *testing.T) {
	assertError(t, getError(variate.Connect(" , ")), codes.InvalidArgument, "host:port")
	assertError(t, getError(variate.Connect("localhost:1", variate.WithTLS(&tls.Config{RootCAs: x509.NewCertPool()}))),
		codes.InvalidArgument, "RootCAs is empty")
	assertError(t, getError(variate.Connect("localhost:1", variate.WithToken("a\nb"))), codes.InvalidArgument, "ASCII")
	assertError(t, getError(variate.Connect("localhost:1,far.invalid:1", variate.WithToken("t"))),
		codes.InvalidArgument, `address = "far.invalid:1"`)
}
