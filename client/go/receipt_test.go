package variate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	variate "variate.dev/client/go"
	"variate.dev/client/go/variatev1"
)

func replay[T variate.Element](t *testing.T, client *variate.Client, receipt variate.Receipt) error {
	return getError(variate.Replay[T](t.Context(), client, receipt))
}

func TestConformance(t *testing.T) {
	replays := map[variatev1.Dtype]func(*testing.T, *variate.Client, variate.Receipt) error{
		variatev1.Dtype_DTYPE_BOOL: replay[bool], variatev1.Dtype_DTYPE_INT8: replay[int8],
		variatev1.Dtype_DTYPE_INT16: replay[int16], variatev1.Dtype_DTYPE_INT32: replay[int32],
		variatev1.Dtype_DTYPE_INT64: replay[int64], variatev1.Dtype_DTYPE_UINT8: replay[uint8],
		variatev1.Dtype_DTYPE_UINT16: replay[uint16], variatev1.Dtype_DTYPE_UINT32: replay[uint32],
		variatev1.Dtype_DTYPE_UINT64: replay[uint64], variatev1.Dtype_DTYPE_FLOAT16: replay[variate.Float16],
		variatev1.Dtype_DTYPE_BFLOAT16: replay[variate.BFloat16], variatev1.Dtype_DTYPE_FLOAT32: replay[float32],
		variatev1.Dtype_DTYPE_FLOAT64: replay[float64],
	}
	client, seen := connect(t, startServer(t).Address), map[variatev1.Dtype]bool{}
	for line := range bytes.Lines(must(os.ReadFile(repository + "/tests/conformance/receipts.jsonl"))) {
		var entry struct{ Name string }
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		receipt := must(variate.ParseReceipt(line))
		err := client.Verify(t.Context(), receipt)
		if replay, typed := replays[receipt.Request.GetDtype()]; typed {
			err = errors.Join(err, replay(t, client, receipt))
			seen[receipt.Request.GetDtype()] = true
		}
		if err != nil {
			t.Errorf("%s: %v", entry.Name, err)
		}
	}
	if len(seen) != len(replays) {
		t.Errorf("only these dtypes were replayed: %v", seen)
	}
}

func TestReceiptOfAnUnseededDraw(t *testing.T) {
	client := connect(t, startServer(t).Address)
	means := []float64{1, 2}
	request := variate.Request{Distribution: variate.Normal{}.LocArray(variate.ArrayOf(means)), Shape: []int64{1 << 20, 2}}
	tensor := must(variate.Sample[float32](t.Context(), client, request))
	means[0] = 5
	saved := must(json.Marshal(tensor.Receipt()))
	receipt := must(variate.ParseReceipt([]byte("\ufeff" + string(saved) + "\r\n")))
	if receipt.Request.GetAlgorithm() != "v1" {
		t.Errorf("no algorithm in %s", saved)
	}
	if !slices.Equal(must(variate.Replay[float32](t.Context(), client, receipt)).Values, tensor.Values) {
		t.Error("the replay differs")
	}
	request.Seed = tensor.Seed
	if must(variate.Record[float32](t.Context(), client, request)).SHA256 != receipt.SHA256 {
		t.Error("Record gives another digest")
	}
	assertError(t, replay[int32](t, client, receipt), codes.InvalidArgument, "FLOAT32")
	receipt.SHA256[0]++
	for _, err := range []error{client.Verify(t.Context(), receipt), replay[float32](t, client, receipt)} {
		if !errors.Is(err, variate.ErrMismatch) {
			t.Errorf("a wrong digest gave %v", err)
		}
	}
	receipt.Request.ClearSeed()
	assertError(t, client.Verify(t.Context(), receipt), codes.InvalidArgument, "request.seed")
}

func TestReceiptSharesNoParameters(t *testing.T) {
	client := connect(t, startServer(t).Address)
	request := variate.Request{Distribution: variate.Normal{}.LocArray(variate.ArrayOf([]uint8{1})), Shape: []int64{1}}
	tensor := must(variate.Sample[float32](t.Context(), client, request))
	tensor.Receipt().Request.GetNormal().GetLocArray().GetData()[0]++
	if err := client.Verify(t.Context(), tensor.Receipt()); err != nil {
		t.Error(err)
	}
}

func TestSharedReceiptCases(t *testing.T) {
	client := connect(t, startServer(t).Address)
	for line := range bytes.Lines(must(os.ReadFile(repository + "/tests/clients/receipt_cases.jsonl"))) {
		var entry struct{ Name, Text, Error string }
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		t.Run(entry.Name, func(t *testing.T) {
			receipt, err := variate.ParseReceipt([]byte(entry.Text))
			if entry.Error != "" {
				assertError(t, err, codes.InvalidArgument, entry.Error)
			} else if err := verifyReceipts(t, client, []string{entry.Text, string(must(json.Marshal(must(receipt, err))))}); err != nil {
				t.Error(err)
			}
		})
	}
}
