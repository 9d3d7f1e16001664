// Package interlock asks Interlock before an agent acts.
//
// Calls are retried through a dropped connection or a restart, and every error is an [*Error].
// Request and tool call ids are made when they are left empty.
package interlock

import (
	"context"
	"crypto/rand"
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"interlock.example/client/interlockv1"
)

// Client has every method of the generated PolicyServiceClient, but its four waits return their
// result in place of a stream. It is safe for concurrent use.
type Client struct {
	service
	conn     *grpc.ClientConn
	settings Settings
	batcher  batcher
	reached  atomic.Bool
	closed   atomic.Bool
}

type service = interlockv1.PolicyServiceClient

// New makes a client, which connects on its first call.
func New(settings Settings) (*Client, error) {
	if err := settings.resolve(); err != nil {
		return nil, err
	}
	credentials, err := settings.credentials()
	if err != nil {
		return nil, err
	}
	c := &Client{settings: settings}
	c.batcher.send = c.sendBatch
	// Go's own proxy rule already leaves loopback addresses alone.
	c.conn, err = grpc.NewClient(settings.Address,
		grpc.WithTransportCredentials(credentials),
		grpc.WithPerRPCCredentials(bearer(settings.AgentToken)),
		grpc.WithUnaryInterceptor(c.unary),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: firstContact / 2},
			MinConnectTimeout: 5 * time.Second,
		}),
		// Pings find a dead connection, which a re-attach would otherwise reuse. They are rarer
		// than heartbeats, so that no server counts them as too many.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 15 * time.Second, Timeout: 5 * time.Second}),
	)
	if err != nil {
		return nil, badInput("%v", err)
	}
	c.service = interlockv1.NewPolicyServiceClient(c.conn)
	return c, nil
}

// Close closes the connection. Calls in progress fail, and their prompts stay pending.
func (c *Client) Close() error {
	c.closed.Store(true)
	return c.conn.Close()
}

// A WaitOption adjusts one wait.
type WaitOption struct{ onPending func(promptID string) }

// OnPending has notify called with the prompt's id once a human has been asked.
func OnPending(notify func(promptID string)) WaitOption { return WaitOption{notify} }

// AuthorizeCommand guards a command, waiting for a human if it needs one. Run the command only if
// the result's GetAllowed is true, which it never is after an error. A refusal is not an error.
func (c *Client) AuthorizeCommand(
	ctx context.Context, request *interlockv1.AuthorizeCommandRequest, options ...WaitOption,
) (*interlockv1.AuthorizeCommandResponse, error) {
	return wait(ctx, c, request, options, c.service.AuthorizeCommand)
}

// AuthorizeTool guards a tool call, as AuthorizeCommand guards a command.
func (c *Client) AuthorizeTool(
	ctx context.Context, request *interlockv1.AuthorizeToolRequest, options ...WaitOption,
) (*interlockv1.AuthorizeToolResponse, error) {
	return wait(ctx, c, request, options, c.service.AuthorizeTool)
}

// RequestApproval asks a human ahead of time to approve one command or tool call. Authorizing it
// then spends the approval.
func (c *Client) RequestApproval(
	ctx context.Context, request *interlockv1.RequestApprovalRequest, options ...WaitOption,
) (*interlockv1.RequestApprovalResponse, error) {
	return wait(ctx, c, request, options, c.service.RequestApproval)
}

// Ack is how a question for the user ended.
type Ack struct {
	// Choice is the chosen option's id, or empty when the prompt timed out or was cancelled.
	Choice   string
	TimedOut bool
	Comment  string
	PromptID string
}

// AwaitUserAck waits for the user to choose one of up to four options.
func (c *Client) AwaitUserAck(
	ctx context.Context, request *interlockv1.AwaitUserAckRequest, options ...WaitOption,
) (Ack, error) {
	reply, err := wait(ctx, c, request, options, c.service.AwaitUserAck)
	ack := Ack{
		TimedOut: reply.GetState() == interlockv1.PromptState_PROMPT_STATE_TIMED_OUT,
		Comment:  reply.GetComment(),
		PromptID: reply.GetPromptId(),
	}
	if reply.GetState() == interlockv1.PromptState_PROMPT_STATE_ANSWERED {
		ack.Choice = reply.GetChoice()
	}
	return ack, err
}

// prepare returns a copy of request that is safe to send again: its request_id, or its
// tool_call_id where it has no such field, is set.
func prepare[Request proto.Message](request Request) (Request, error) {
	if !request.ProtoReflect().IsValid() {
		return request, badInput("the request is nil")
	}
	if _, err := proto.Marshal(request); err != nil {
		return request, badInput("cannot encode the request: %v", err)
	}
	request = proto.CloneOf(request)
	message := request.ProtoReflect()
	for _, name := range []protoreflect.Name{"request_id", "tool_call_id"} {
		if field := message.Descriptor().Fields().ByName(name); field != nil {
			if !message.Has(field) {
				message.Set(field, protoreflect.ValueOfString(rand.Text()))
			}
			break
		}
	}
	return request, nil
}
