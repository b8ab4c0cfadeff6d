package variate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"variate.dev/client/go/variatev1"
)

// ErrMismatch means that a replayed tensor's digest differs from its receipt's.
var ErrMismatch = errors.New("variate: the tensor does not match its receipt")

var errMissingSeed = invalidArgumentf("request.seed is missing: a receipt requires a seed")

// Receipt records a draw, so that any Variate client can repeat and verify it. All clients share its JSON form.
type Receipt struct {
	// Request has its seed and algorithm filled in.
	Request *variatev1.SampleRequest
	// SHA256 is the digest of the values' little-endian bytes.
	SHA256 [sha256.Size]byte
}

// Receipt returns the draw's receipt, with the digest of the current contents of Values.
func (t *Tensor[T]) Receipt() Receipt {
	return newReceipt(t.request, t.Algorithm, sha256.Sum256(asBytes(t.Values)))
}

// Record returns the receipt of a tensor of any size, in constant memory.
func Record[T Element](ctx context.Context, c *Client, request Request) (Receipt, error) {
	message, err := request.toMessage(getDtype[T]())
	if err != nil {
		return Receipt{}, err
	}
	return c.fetchReceipt(ctx, message)
}

// Replay returns the tensor that receipt records, or an error that wraps [ErrMismatch].
func Replay[T Element](ctx context.Context, c *Client, receipt Receipt) (*Tensor[T], error) {
	request, err := receipt.toRawRequest()
	if err != nil {
		return nil, err
	}
	tensor, err := fetchTensor[T](ctx, c, request)
	if err == nil {
		err = receipt.checkDigest(tensor.Receipt())
	}
	if err != nil {
		return nil, err
	}
	return tensor, nil
}

// Verify is [Replay] for a tensor of any size and dtype: it keeps no values.
func (c *Client) Verify(ctx context.Context, receipt Receipt) error {
	request, err := receipt.toRawRequest()
	if err != nil {
		return err
	}
	actual, err := c.fetchReceipt(ctx, request)
	if err != nil {
		return err
	}
	return receipt.checkDigest(actual)
}

func (c *Client) fetchReceipt(ctx context.Context, request *variatev1.SampleRequest) (Receipt, error) {
	digest, algorithm := sha256.New(), ""
	for raw, err := range c.fetch(ctx, request) {
		if err != nil {
			return Receipt{}, err
		}
		algorithm = raw.algorithm
		for _, piece := range raw.data {
			digest.Write(piece)
		}
	}
	return newReceipt(request, algorithm, [sha256.Size]byte(digest.Sum(nil))), nil
}

func newReceipt(request *variatev1.SampleRequest, algorithm string, digest [sha256.Size]byte) Receipt {
	request = proto.CloneOf(request) // Receipt.Request is mutable, so it must share nothing.
	request.SetAlgorithm(algorithm)
	request.SetEncoding(variatev1.Encoding_ENCODING_UNSPECIFIED)
	return Receipt{request, digest}
}

func (r Receipt) toRawRequest() (*variatev1.SampleRequest, error) {
	if !r.Request.GetSeed().HasValue() {
		return nil, errMissingSeed
	}
	request := proto.CloneOf(r.Request)
	request.SetEncoding(variatev1.Encoding_ENCODING_RAW)
	return request, nil
}

func (r Receipt) checkDigest(actual Receipt) error {
	if actual.SHA256 != r.SHA256 {
		return fmt.Errorf("%w: got SHA-256 %x, expected %x", ErrMismatch, actual.SHA256, r.SHA256)
	}
	return nil
}

type receiptJSON struct {
	Name    string         `json:"name,omitempty"`
	Request jsontext.Value `json:"request"`
	SHA256  string         `json:"sha256"`
}

// ParseReceipt reads the contents of a receipt file.
func ParseReceipt(text []byte) (Receipt, error) {
	var fields receiptJSON
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := json.Unmarshal(text, &fields, json.RejectUnknownMembers(true)); err != nil {
		return Receipt{}, invalidArgumentf("a receipt must be one JSON object with a request, a sha256 and an optional name: %v", err)
	}
	digest, err := hex.DecodeString(strings.TrimSpace(fields.SHA256))
	if err != nil || len(digest) != sha256.Size {
		return Receipt{}, invalidArgumentf("sha256 = %q: must be 64 hexadecimal digits", fields.SHA256)
	}
	request := &variatev1.SampleRequest{}
	if err := protojson.Unmarshal(fields.Request, request); err != nil {
		return Receipt{}, invalidArgumentf("request: must be a SampleRequest in proto3 JSON: %v", err)
	}
	if !request.GetSeed().HasValue() {
		return Receipt{}, errMissingSeed
	}
	return Receipt{request, [sha256.Size]byte(digest)}, nil
}

// MarshalJSON implements json.Marshaler.
func (r Receipt) MarshalJSON() ([]byte, error) {
	request, err := protojson.Marshal(r.Request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(receiptJSON{Request: request, SHA256: hex.EncodeToString(r.SHA256[:])})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Receipt) UnmarshalJSON(text []byte) (err error) {
	*r, err = ParseReceipt(text)
	return err
}
