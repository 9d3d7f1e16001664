package interlock

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"interlock.example/client/interlockv1"
)

const (
	// maxSenders is two so that the server reads one batch while the client hands out the results
	// of the other.
	maxSenders   = 2
	maxItems     = 512
	maxItemBytes = 32 << 10
	batchTimeout = 5 * time.Second
)

// ClassifyCommand says what a command needs before it may run. Calls that overlap in time are sent together.
func (c *Client) ClassifyCommand(
	ctx context.Context, request *interlockv1.ClassifyCommandRequest, options ...grpc.CallOption,
) (*interlockv1.ClassifyCommandResponse, error) {
	defer c.batcher.callers.Add(-1)
	if c.batcher.callers.Add(1) > 1 && canShareBatch(ctx, request, options) {
		item := &interlockv1.BatchItem{Request: &interlockv1.BatchItem_Command{Command: proto.CloneOf(request)}}
		if reply := c.batcher.together(ctx, item).GetCommand(); reply != nil {
			return reply, nil
		}
	}
	return c.service.ClassifyCommand(ctx, request, options...)
}

// ClassifyTool says what a tool call needs before it may run. Calls that overlap in time are sent together.
func (c *Client) ClassifyTool(
	ctx context.Context, request *interlockv1.ClassifyToolRequest, options ...grpc.CallOption,
) (*interlockv1.ClassifyToolResponse, error) {
	defer c.batcher.callers.Add(-1)
	if c.batcher.callers.Add(1) > 1 && canShareBatch(ctx, request, options) {
		item := &interlockv1.BatchItem{Request: &interlockv1.BatchItem_Tool{Tool: proto.CloneOf(request)}}
		if reply := c.batcher.together(ctx, item).GetTool(); reply != nil {
			return reply, nil
		}
	}
	return c.service.ClassifyTool(ctx, request, options...)
}

// canShareBatch reports whether a call is small, and has no options or headers of its own.
func canShareBatch(ctx context.Context, request proto.Message, options []grpc.CallOption) bool {
	_, hasHeaders := metadata.FromOutgoingContext(ctx)
	if hasHeaders || len(options) > 0 || ctx.Err() != nil {
		return false
	}
	return request.ProtoReflect().IsValid() && proto.Size(request) <= maxItemBytes
}

// A batcher sends classifications together, since one RPC costs more than many readings.
//
// A classification goes alone, and at once, when no other is in progress. Otherwise it joins a
// queue, which is emptied with ClassifyBatch. A batch is never retried, and its errors are dropped:
// whoever it leaves without a result, because an item was slow or bad or the connection was cut,
// asks alone and gets their own error.
type batcher struct {
	// send gives nil if the batch fails.
	send    func(*interlockv1.ClassifyBatchRequest) *interlockv1.ClassifyBatchResponse
	callers atomic.Int64

	mutex   sync.Mutex
	waiting []waiter
	senders int
}

type waiter struct {
	item   *interlockv1.BatchItem
	result chan *interlockv1.BatchResult
}

// together gives the item's result, or nil if its caller must ask alone.
func (b *batcher) together(ctx context.Context, item *interlockv1.BatchItem) *interlockv1.BatchResult {
	result := make(chan *interlockv1.BatchResult, 1)
	b.mutex.Lock()
	b.waiting = append(b.waiting, waiter{item, result})
	if b.senders < maxSenders {
		b.senders++
		go b.emptyQueue()
	}
	b.mutex.Unlock()
	select {
	case given := <-result:
		return given
	case <-ctx.Done():
		return nil
	}
}

func (b *batcher) emptyQueue() {
	for batch := b.take(); len(batch) > 0; batch = b.take() {
		request := &interlockv1.ClassifyBatchRequest{DeferSlow: true}
		for _, each := range batch {
			request.Items = append(request.Items, each.item)
		}
		results := b.send(request).GetResults()
		for place, each := range batch {
			if len(results) == len(batch) {
				each.result <- results[place]
			}
			close(each.result)
		}
	}
}

// take gives one sender's share of the queue. A sender that gets nothing has ended.
func (b *batcher) take() []waiter {
	runtime.Gosched() // Callers who have more to ask do so now, and join this batch.
	b.mutex.Lock()
	defer b.mutex.Unlock()
	share := min(int(b.callers.Load())/maxSenders+1, maxItems, len(b.waiting))
	batch := b.waiting[:share]
	b.waiting = b.waiting[share:]
	if share == 0 {
		b.waiting = nil
		b.senders--
	}
	return batch
}

// sendBatch makes one attempt.
func (c *Client) sendBatch(request *interlockv1.ClassifyBatchRequest) *interlockv1.ClassifyBatchResponse {
	ctx, cancel := context.WithTimeout(context.Background(), min(batchTimeout, c.settings.HeartbeatTimeout))
	defer cancel()
	reply, err := c.service.ClassifyBatch(ctx, request, noRetry{})
	if err != nil {
		return nil
	}
	c.reached.Store(true)
	return reply
}
