package variate

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"variate.dev/client/go/variatev1"
)

// Element lists the types that a tensor can hold.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | Float16 | BFloat16 | float32 | float64
}

// Float16 holds the bits of an IEEE 754 half-precision number.
type Float16 uint16

// Float32 widens h exactly.
func (h Float16) Float32() float32 {
	sign, magnitude := uint32(h&0x8000)<<16, uint32(h&0x7fff)<<13
	if h&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | magnitude)
	}
	return math.Float32frombits(sign|magnitude) * 0x1p112 // The difference between the two exponent biases.
}

// BFloat16 holds the bits of a bfloat16 number.
type BFloat16 uint16

// Float32 widens b exactly.
func (b BFloat16) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }

var elementTypes = map[variatev1.Dtype]reflect.Type{
	variatev1.Dtype_DTYPE_BOOL:     reflect.TypeFor[bool](),
	variatev1.Dtype_DTYPE_INT8:     reflect.TypeFor[int8](),
	variatev1.Dtype_DTYPE_INT16:    reflect.TypeFor[int16](),
	variatev1.Dtype_DTYPE_INT32:    reflect.TypeFor[int32](),
	variatev1.Dtype_DTYPE_INT64:    reflect.TypeFor[int64](),
	variatev1.Dtype_DTYPE_UINT8:    reflect.TypeFor[uint8](),
	variatev1.Dtype_DTYPE_UINT16:   reflect.TypeFor[uint16](),
	variatev1.Dtype_DTYPE_UINT32:   reflect.TypeFor[uint32](),
	variatev1.Dtype_DTYPE_UINT64:   reflect.TypeFor[uint64](),
	variatev1.Dtype_DTYPE_FLOAT16:  reflect.TypeFor[Float16](),
	variatev1.Dtype_DTYPE_BFLOAT16: reflect.TypeFor[BFloat16](),
	variatev1.Dtype_DTYPE_FLOAT32:  reflect.TypeFor[float32](),
	variatev1.Dtype_DTYPE_FLOAT64:  reflect.TypeFor[float64](),
}

func getDtype[T Element]() variatev1.Dtype {
	for dtype, elementType := range elementTypes {
		if elementType == reflect.TypeFor[T]() {
			return dtype
		}
	}
	panic("variate: an Element is missing from elementTypes")
}

// getElementSize returns an element's size in bytes, or the maximum for an unspecified dtype.
func getElementSize(dtype variatev1.Dtype) int64 {
	if elementType, known := elementTypes[dtype]; known {
		return int64(elementType.Size())
	}
	return 8
}

// asBytes returns a view of values, not a copy.
func asBytes[T Element](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// Array is a parameter with many values, which broadcasts against the output as in NumPy.
type Array struct{ message *variatev1.Tensor }

// toMessage maps the zero Array to an empty tensor, because nil would select the parameter's default.
func (a Array) toMessage() *variatev1.Tensor { return cmp.Or(a.message, &variatev1.Tensor{}) }

// ArrayOf copies row-major values into an Array. With no shape it has one axis.
func ArrayOf[T Element](values []T, shape ...int64) Array {
	if len(shape) == 0 {
		shape = []int64{int64(len(values))}
	}
	return Array{variatev1.Tensor_builder{
		Dtype: getDtype[T](),
		Shape: slices.Clone(shape),
		Data:  slices.Clone(asBytes(values)),
	}.Build()}
}
