package interlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"interlock.example/client/interlockv1"
)

const (
	// firstContact is how long to try a server that has never replied: just longer than the
	// channel's own backoff.
	firstContact = time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	defaultWait  = 15 * time.Minute
)

// retry runs attempt until it succeeds or may not be tried again. An attempt calls noteReply on each
// message. Once attached, a wait is retried until timeout has passed. With no timeout the deadline
// is the policy's, so the usual one is counted from the latest message.
func (c *Client) retry(
	ctx context.Context, timeout time.Duration, attempt func(ctx context.Context, noteReply func()) error,
) error {
	started, lifetime, pause := time.Now(), time.Duration(0), firstPause
	for {
		attemptCtx, cancel := context.WithCancel(ctx)
		watchdog := time.AfterFunc(c.settings.HeartbeatTimeout, cancel)
		err := attempt(attemptCtx, func() {
			watchdog.Reset(c.settings.HeartbeatTimeout)
			c.reached.Store(true)
			lifetime, pause = cmp.Or(timeout, defaultWait), firstPause
			if timeout == 0 {
				started = time.Now()
			}
		})
		watchdog.Stop()
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return fromContext(ctx.Err())
		}
		remaining, err := c.timeLeft(fromRPC(err), started, lifetime)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fromContext(ctx.Err())
		case <-time.After(min(remaining, pause/2+rand.N(pause/2))):
			pause = min(2*pause, longestPause)
		}
	}
}

// timeLeft says how much longer a call may be retried after failure, or why it may not.
func (c *Client) timeLeft(failure *Error, started time.Time, lifetime time.Duration) (time.Duration, error) {
	if failure.Reason != "" {
		c.reached.Store(true)
	}
	if c.closed.Load() {
		return 0, &Error{Code: codes.Canceled, Message: "the client is closed"}
	}
	if !isCut(failure) {
		return 0, failure
	}
	allowed := firstContact
	if c.reached.Load() {
		allowed = lifetime + c.settings.ReconnectTimeout
	}
	if remaining := allowed - time.Since(started); remaining > 0 {
		return remaining, nil
	}
	if failure.Reason != "" {
		return 0, failure
	}
	return 0, &Error{Code: codes.Unavailable, Message: fmt.Sprintf(
		"cannot reach Interlock at %s: start it with `interlock serve --detach`, or set INTERLOCK_ADDRESS (%s)",
		c.settings.Address, failure.Message)}
}

func isCut(failure *Error) bool {
	switch failure.Code {
	case codes.Unavailable:
		return true
	case codes.Canceled, codes.DeadlineExceeded, codes.Internal, codes.Unknown:
		return failure.Reason == ""
	}
	return false
}

// noRetry marks a call that is made once, as it stands.
type noRetry struct{ grpc.EmptyCallOption }

// unary intercepts every call that has one reply.
func (c *Client) unary(
	ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	if slices.Contains(options, grpc.CallOption(noRetry{})) {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	request, err := prepare(request.(proto.Message))
	if err != nil {
		return err
	}
	return c.retry(ctx, 0, func(ctx context.Context, noteReply func()) error {
		err := invoke(ctx, method, request, reply, conn, options...)
		if err == nil {
			noteReply()
		}
		return err
	})
}

type waitRequest interface {
	proto.Message
	GetTimeout() *durationpb.Duration
}

type progress[Reply any] interface {
	*Reply
	GetPromptId() string
	GetState() interlockv1.PromptState
}

// wait returns the first reply that is not pending, attaching again whenever the stream is cut.
func wait[Request waitRequest, Reply any, Progress progress[Reply]](
	ctx context.Context, c *Client, request Request, options []WaitOption,
	open func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Reply], error),
) (*Reply, error) {
	request, err := prepare(request)
	if err != nil {
		return nil, err
	}
	var final *Reply
	var announced string
	err = c.retry(ctx, request.GetTimeout().AsDuration(), func(ctx context.Context, noteReply func()) error {
		stream, err := open(ctx, request)
		if err != nil {
			return err
		}
		for {
			reply, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return errors.New("the stream ended with no result")
			} else if err != nil {
				return err
			}
			noteReply()
			if Progress(reply).GetState() != interlockv1.PromptState_PROMPT_STATE_PENDING {
				final = reply
				return nil
			}
			if id := Progress(reply).GetPromptId(); id != announced {
				announced = id
				for _, option := range options {
					option.onPending(id)
				}
			}
		}
	})
	return final, err
}
