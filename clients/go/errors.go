package interlock

import (
	"fmt"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error reports that a call gave no result. It never means allowed.
type Error struct {
	Code codes.Code
	// Reason is a name from ErrorReason without its prefix, such as "UNKNOWN_GATE".
	// It is empty when the error did not come from the service.
	Reason  string
	Message string

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap lets errors.Is find a context's error, and status.Code the code.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{status.Error(e.Code, e.Message)}
	}
	return []error{status.Error(e.Code, e.Message), e.cause}
}

func fromRPC(err error) *Error {
	rpc := status.Convert(err)
	failure := &Error{Code: rpc.Code(), Message: rpc.Message()}
	for _, detail := range rpc.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetDomain() == "interlock" {
			failure.Reason = info.GetReason()
		}
	}
	return failure
}

func fromContext(err error) *Error {
	return &Error{Code: status.FromContextError(err).Code(), Message: err.Error(), cause: err}
}

func badInput(format string, args ...any) *Error {
	return &Error{Code: codes.InvalidArgument, Message: fmt.Sprintf(format, args...)}
}
