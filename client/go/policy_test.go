package variate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	variate "variate.dev/client/go"
)

// startChecker runs a program from tests/clients and decodes its description. The test fails unless it exits with 0.
func startChecker(t *testing.T, program string, description any) {
	var stderr bytes.Buffer
	command := exec.Command(repository + "/tests/clients/" + program)
	command.Stderr = &stderr
	stdin, stdout := must(command.StdinPipe()), must(command.StdoutPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
		if err := command.Wait(); err != nil {
			t.Errorf("%s: %v\n%s", program, err, &stderr)
		}
	})
	if err := json.NewDecoder(stdout).Decode(description); err != nil {
		t.Fatal(err)
	}
}

func verifyReceipts(t *testing.T, client *variate.Client, receipts []string) error {
	for _, text := range receipts {
		if err := client.Verify(t.Context(), must(variate.ParseReceipt([]byte(text)))); err != nil {
			return err
		}
	}
	return nil
}

func TestRetryPolicyUnderInjectedFaults(t *testing.T) {
	t.Parallel()
	var description struct {
		Scenarios []struct {
			Name, Address string
			Receipts      []string
			ExpectedCode  codes.Code `json:"expected_code"`
		}
	}
	startChecker(t, "fault_server.py", &description)
	var group sync.WaitGroup
	for _, scenario := range description.Scenarios {
		group.Go(func() {
			err := verifyReceipts(t, connect(t, scenario.Address), scenario.Receipts)
			if status.Code(err) != scenario.ExpectedCode {
				t.Errorf("%s: got %v, expected %v", scenario.Name, err, scenario.ExpectedCode)
			}
		})
	}
	group.Wait()
}

func TestNoCallFailsDuringRollingUpdate(t *testing.T) {
	t.Parallel()
	var description struct {
		Target   string
		Receipts []string
		DoneFile string `json:"done_file"`
	}
	startChecker(t, "rolling_update.py", &description)
	client := connect(t, description.Target, variate.WithDialOptions(grpc.WithNoProxy()))
	for os.IsNotExist(getError(os.Stat(description.DoneFile))) {
		if err := verifyReceipts(t, client, description.Receipts); err != nil {
			t.Fatal(err)
		}
	}
}
