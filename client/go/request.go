package variate

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"

	"variate.dev/client/go/variatev1"
)

// Distribution is a probability distribution with its parameters, such as Normal{}.Scale(0.02). Unset parameters take their defaults.
type Distribution interface {
	addTo(*variatev1.SampleRequest)
}

// Request describes a tensor, or a window of one.
type Request struct {
	Distribution Distribution
	// Shape is the whole tensor's, even with a Window.
	Shape []int64
	// Seed defaults to a new random seed for each call. The result holds the seed that was used.
	Seed Seed
	// Path holds strings and integers that derive an independent stream from Seed.
	Path []any
	// Keys gives each index of the first axis, of the whole tensor or of the Window, its own stream. Row i then equals
	// the request for one row with the steps of key i appended to Path, whatever the other rows are.
	Keys Keys
	// Window selects the elements to return, with one Slice for each leading axis.
	Window []Slice
	// Algorithm is the server's default when empty.
	Algorithm string
}

// Slice selects indices on one axis. The zero Slice is the whole axis.
type Slice struct{ fields variatev1.Slice_builder }

// From selects start and every later index.
func From(start int64) Slice { return Slice{variatev1.Slice_builder{Start: start}} }

// Size returns a copy that selects exactly n indices.
func (s Slice) Size(n int64) Slice {
	s.fields.Size = &n
	return s
}

// Step returns a copy whose indices are n apart.
func (s Slice) Step(n int64) Slice {
	s.fields.Step = &n
	return s
}

// toMessage always holds a seed, so that each retry requests the same tensor.
func (r Request) toMessage(dtype variatev1.Dtype) (*variatev1.SampleRequest, error) {
	if r.Distribution == nil {
		return nil, invalidArgumentf("Distribution = nil: must be set")
	}
	path, err := toStepMessages("Path", r.Path)
	if err != nil {
		return nil, err
	}
	window := make([]*variatev1.Slice, len(r.Window))
	for axis, slice := range r.Window {
		window[axis] = slice.fields.Build()
	}
	message := variatev1.SampleRequest_builder{
		Shape:     slices.Clone(r.Shape),
		Dtype:     dtype,
		Seed:      r.Seed.resolve(r.Algorithm).toMessage(),
		Path:      path,
		Keys:      r.Keys.message,
		Window:    window,
		Algorithm: r.Algorithm,
		Encoding:  variatev1.Encoding_ENCODING_RAW,
	}.Build()
	r.Distribution.addTo(message)
	return message, cmp.Or(
		r.Keys.err,
		checkUTF8("Seed", message.GetSeed().GetText()),
		checkUTF8("Algorithm", r.Algorithm),
		checkTruncationBounds(message.GetTruncatedNormal()),
	)
}

func checkUTF8(name, text string) error {
	if !utf8.ValidString(text) {
		return invalidArgumentf("%s = %q: must be valid UTF-8", name, text)
	}
	return nil
}

// checkTruncationBounds rejects a single bound, because libraries disagree on the default of the other.
func checkTruncationBounds(d *variatev1.TruncatedNormal) error {
	const format = "TruncatedNormal sets only %s: also set %s(math.Inf(%d)) for a one-sided truncation, " +
		"or %[2]s(loc %[4]s 2*scale) for a truncation at two standard deviations"
	switch {
	case d.HasLowValue() && !d.HasHighValue():
		return invalidArgumentf(format, "Low", "High", 1, "+")
	case d.HasHighValue() && !d.HasLowValue():
		return invalidArgumentf(format, "High", "Low", -1, "-")
	}
	return nil
}

const (
	// maxReplyBytes is the server's max_reply_bytes, for Sample and SampleBatch.
	maxReplyBytes = 4 << 20
	// replyOverhead bounds the size of a reply without its values and its seed's text.
	replyOverhead = 1024
)

// estimateReplyBytes bounds the size of the reply to a valid request. It is a float so that no shape overflows it.
func estimateReplyBytes(request *variatev1.SampleRequest) float64 {
	size, window := float64(getElementSize(request.GetDtype())), request.GetWindow()
	for axis, extent := range request.GetShape() {
		switch {
		case axis >= len(window):
			size *= float64(extent)
		case window[axis].HasSize():
			size *= float64(window[axis].GetSize())
		default:
			size *= math.Ceil(float64(extent-window[axis].GetStart()) / float64(max(window[axis].GetStep(), 1)))
		}
	}
	return max(size, 0) + float64(replyOverhead+len(request.GetSeed().GetText()))
}

// shallowCopy shares the parameters of request, which may be large.
func shallowCopy(request *variatev1.SampleRequest) *variatev1.SampleRequest {
	result := &variatev1.SampleRequest{}
	request.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		result.ProtoReflect().Set(field, value)
		return true
	})
	return result
}

func withAlgorithm(request *variatev1.SampleRequest, algorithm string) *variatev1.SampleRequest {
	result := shallowCopy(request)
	result.SetAlgorithm(algorithm)
	return result
}
