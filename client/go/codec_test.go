package variate

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"variate.dev/client/go/variatev1"
)

// The codec must agree with Protobuf's decoder for any fragmentation or truncation of the message.
func FuzzCodec(f *testing.F) {
	wire, _ := proto.Marshal(variatev1.SampleStreamResponse_builder{
		Seed:   TextSeed("seed").toMessage(),
		Offset: 1 << 40,
		Tensor: variatev1.Tensor_builder{Shape: []int64{300}, Data: bytes.Repeat([]byte("abc"), 100)}.Build(),
	}.Build())
	unknownFields := []byte{0x85, 1, 1, 2, 3, 4, 0x89, 1, 1, 2, 3, 4, 5, 6, 7, 8}
	wire = slices.Concat(wire, unknownFields)
	for size := range len(wire) + 1 {
		f.Add(wire[:size], uint8(size))
		f.Add(wire, uint8(size))
	}
	f.Fuzz(func(t *testing.T, wire []byte, fragmentSize uint8) {
		var pieces mem.BufferSlice
		for piece := range slices.Chunk(wire, int(fragmentSize)+1) {
			pieces = append(pieces, mem.SliceBuffer(piece))
		}
		var got reply
		var expected variatev1.SampleStreamResponse
		err, expectedErr := newCodec().Unmarshal(pieces, &got), proto.Unmarshal(wire, &expected)
		if (err == nil) != (expectedErr == nil) && err != errGroup {
			t.Fatalf("got the error %v, expected %v", err, expectedErr)
		}
		if err != nil {
			return
		}
		if !bytes.Equal(slices.Concat(got.data()...), expected.GetTensor().GetData()) ||
			got.header.GetOffset() != expected.GetOffset() || got.header.GetSeed().GetText() != expected.GetSeed().GetText() ||
			!slices.Equal(got.header.GetTensor().GetShape(), expected.GetTensor().GetShape()) {
			t.Fatalf("got %v, expected %v", &got.header, &expected)
		}
	})
}
