package variate

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is a failed call. It works with status.Code, and errors.Is matches it to context.Canceled and
// context.DeadlineExceeded.
type Error struct {
	// Code is InvalidArgument for an invalid request, and Unavailable when no replica could be reached.
	Code    codes.Code
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("variate: %s: %s", e.Code, e.Message) }

// GRPCStatus lets the status package read e.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

// Is matches the context package's errors.
func (e *Error) Is(target error) bool {
	return target == context.Canceled && e.Code == codes.Canceled ||
		target == context.DeadlineExceeded && e.Code == codes.DeadlineExceeded
}

func errorf(code codes.Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func invalidArgumentf(format string, args ...any) error {
	return errorf(codes.InvalidArgument, format, args...)
}

// exceedsMaxCallSeconds reports whether the server rejected a unary call for its cost. A stream has no such limit.
func exceedsMaxCallSeconds(err error) bool {
	return status.Code(err) == codes.InvalidArgument && strings.Contains(err.Error(), "max_call_seconds")
}
