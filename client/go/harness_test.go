package variate_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	variate "variate.dev/client/go"
	"variate.dev/client/go/variatev1"
)

const repository = "../.."

// TestMain configures a proxy that drops every connection, so each test also checks that loopback bypasses proxies.
// Go reads these variables once in a process.
func TestMain(m *testing.M) {
	proxy := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			must(proxy.Accept()).Close()
		}
	}()
	os.Setenv("HTTPS_PROXY", "http://"+proxy.Addr().String())
	os.Unsetenv("NO_PROXY")
	os.Unsetenv("no_proxy")
	m.Run()
}

type server struct {
	Event   string `json:"event"`
	Address string `json:"listen"`
	Metrics string `json:"metrics_listen"`
	command *exec.Cmd
}

func startServer(t testing.TB, flags ...string) *server {
	return startServerOn(t, "127.0.0.1", flags...)
}

func startServerOn(t testing.TB, host string, flags ...string) *server {
	t.Helper()
	binary := filepath.Join(cmp.Or(os.Getenv("VARIATE_BIN"), repository+"/build/bin"), "variate-server")
	flags = append(flags, "--listen="+host+":0", "--metrics_listen=127.0.0.1:0")
	s := &server{command: exec.Command(binary, flags...)}
	log := must(s.command.StderrPipe())
	if err := s.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.kill)
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if json.Unmarshal(lines.Bytes(), s) == nil && s.Event == "serving" {
			go io.Copy(io.Discard, log)
			return s
		}
		seen = append(seen, lines.Text())
	}
	t.Fatalf("the server exited before serving: %v", seen)
	return nil
}

func (s *server) kill() {
	s.command.Process.Kill()
	s.command.Wait()
}

// sumMetric sums the series of one name whose labels include label.
func (s *server) sumMetric(name, label string) (sum float64) {
	response := must(http.Get("http://" + s.Metrics + "/metrics"))
	defer response.Body.Close()
	for line := range strings.Lines(string(must(io.ReadAll(response.Body)))) {
		if strings.HasPrefix(line, name+"{") && strings.Contains(line, label) {
			sum += must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64))
		}
	}
	return sum
}

// startFake serves a scripted service, for replies that a real server does not send.
func startFake(t *testing.T, service variatev1.SamplerServiceServer) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fake := grpc.NewServer()
	variatev1.RegisterSamplerServiceServer(fake, service)
	go fake.Serve(listener)
	t.Cleanup(fake.Stop)
	return listener.Addr().String()
}

// listenWithoutReplying accepts connections and never sends a byte.
func listenWithoutReplying(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

// reserveClosedPort is the local end of a connection: nothing listens on the port, and nothing else can bind it.
func reserveClosedPort(t *testing.T) string {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	connection := must(dialer.Dial("tcp", listenWithoutReplying(t)))
	t.Cleanup(func() { connection.Close() })
	return connection.LocalAddr().String()
}

func connect(t testing.TB, address string, options ...variate.Option) *variate.Client {
	client := must(variate.Connect(address, options...))
	t.Cleanup(func() { client.Close() })
	return client
}

func runCommand(t *testing.T, directory string, environment []string, arguments ...string) string {
	t.Helper()
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Dir, command.Env = directory, append(os.Environ(), environment...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func newNormalRequest(shape ...int64) variate.Request {
	return variate.Request{Distribution: variate.Normal{}, Shape: shape, Seed: variate.IntSeed(42)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func getError[T any](_ T, err error) error { return err }

func assertError(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; expected %v with %q", err, code, text)
	}
}

// waitUntil polls condition, because the server updates its metrics after it sends a reply.
func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", description)
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}
