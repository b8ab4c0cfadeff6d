package variate

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"variate.dev/client/go/variatev1"
)

// reply is a SampleStreamResponse whose tensor data stays in gRPC's receive buffers, so that it is copied once, to
// its destination. Protobuf's own decoding would copy it twice before that.
type reply struct {
	header      variatev1.SampleStreamResponse
	wire        mem.BufferSlice
	start, size int // Of the data within wire.
}

// data is valid until free.
func (r *reply) data() (pieces [][]byte) {
	skip, remaining := r.start, r.size
	for _, buffer := range r.wire {
		piece := buffer.ReadOnlyData()
		from := min(skip, len(piece))
		piece = piece[from:min(from+remaining, len(piece))]
		skip, remaining = skip-from, remaining-len(piece)
		pieces = append(pieces, piece)
	}
	return pieces
}

func (r *reply) free() { r.wire.Free() }

// codec is Protobuf's codec, except that it decodes a reply without copying its data.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(protocodec.Name)} }

func (c codec) Unmarshal(wire mem.BufferSlice, target any) error {
	r, ok := target.(*reply)
	if !ok {
		return c.CodecV2.Unmarshal(wire, target)
	}
	reader := wire.Reader()
	defer reader.Close()
	header, err := r.copyExceptData(reader, wire.Len(), 0, dataPath)
	if err == nil {
		err = proto.Unmarshal(header, &r.header)
	}
	if err == nil {
		wire.Ref()
		r.wire = wire
	}
	return err
}

// dataPath holds the field numbers of SampleStreamResponse.tensor and Tensor.data.
var dataPath = []protowire.Number{15, 15}

var errGroup = errors.New("the reply holds a group, which proto3 does not have")

// copyExceptData copies fields until `stop` of the wire's `total` bytes remain. It omits the field at path,
// and records that field's offset and size.
func (r *reply) copyExceptData(reader *mem.Reader, total, stop int, path []protowire.Number) (kept []byte, err error) {
	for reader.Remaining() > stop {
		tag, err := binary.ReadUvarint(reader)
		if err != nil {
			return nil, err
		}
		number, kind := protowire.DecodeTag(tag)
		var size uint64
		switch kind {
		case protowire.VarintType, protowire.BytesType:
			size, err = binary.ReadUvarint(reader)
		case protowire.Fixed32Type:
			size = 4
		case protowire.Fixed64Type:
			size = 8
		default:
			err = errGroup
		}
		switch {
		case err != nil:
		case kind == protowire.VarintType:
			kept = protowire.AppendVarint(protowire.AppendVarint(kept, tag), size)
		case size > uint64(max(reader.Remaining()-stop, 0)):
			err = io.ErrUnexpectedEOF
		case kind != protowire.BytesType || number != path[0]:
			kept = protowire.AppendVarint(kept, tag)
			if kind == protowire.BytesType {
				kept = protowire.AppendVarint(kept, size)
			}
			kept = slices.Grow(kept, int(size))[:len(kept)+int(size)]
			_, err = io.ReadFull(reader, kept[len(kept)-int(size):])
		case len(path) > 1:
			var inner []byte
			inner, err = r.copyExceptData(reader, total, reader.Remaining()-int(size), path[1:])
			kept = protowire.AppendBytes(protowire.AppendVarint(kept, tag), inner)
		default:
			r.start, r.size = total-reader.Remaining(), int(size)
			_, err = reader.Discard(r.size)
		}
		if err != nil {
			return nil, err
		}
	}
	if reader.Remaining() < stop {
		return nil, io.ErrUnexpectedEOF
	}
	return kept, nil
}
