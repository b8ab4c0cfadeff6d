package variate

import (
	"fmt"
	"unicode/utf8"

	"variate.dev/client/go/variatev1"
)

// Keys holds a key for each index of a tensor's first axis. The zero Keys means that the request has none.
// Its constructors copy their arguments, and an invalid key is reported by the call that uses it.
type Keys struct {
	message *variatev1.Keys
	err     error
}

// TextKeys gives each row one text.
func TextKeys[S ~string](texts []S) Keys {
	copies := make([]string, len(texts))
	for i, text := range texts {
		if copies[i] = string(text); !utf8.ValidString(copies[i]) {
			return Keys{err: checkUTF8(fmt.Sprintf("Keys[%d]", i), copies[i])}
		}
	}
	return Keys{message: variatev1.Keys_builder{Texts: copies}.Build()}
}

// IntKeys gives each row one integer or, with the shape (n, m), m consecutive integers.
func IntKeys[N Integer](integers []N, shape ...int64) Keys {
	widened := make([]int64, len(integers))
	for i, integer := range integers {
		widened[i] = int64(integer)
	}
	array := ArrayOf(widened, shape...)
	if isUnsigned := ^N(0) > 0; isUnsigned {
		array.message.SetDtype(variatev1.Dtype_DTYPE_UINT64)
	}
	return Keys{message: variatev1.Keys_builder{Integers: array.message}.Build()}
}

// TupleKeys gives each row any strings and integers, as Request.Path takes. The other constructors are faster.
func TupleKeys(tuples [][]any) Keys {
	messages := make([]*variatev1.Key, len(tuples))
	for i, tuple := range tuples {
		steps, err := toStepMessages(fmt.Sprintf("Keys[%d]", i), tuple)
		if err != nil {
			return Keys{err: err}
		}
		messages[i] = variatev1.Key_builder{Steps: steps}.Build()
	}
	return Keys{message: variatev1.Keys_builder{Tuples: messages}.Build()}
}
