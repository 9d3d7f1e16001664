package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"
	interlock "interlock.example/client"
	pb "interlock.example/client/interlockv1"
)

const (
	batchSize = 100
	cwd       = "/home/dev/project"
)

var (
	ctx = context.Background()
	run = rand.Text()[:8]
)

var works = map[string]func() call{
	"classify":          classify,
	"classify-together": classifyTogether,
	"authorize-tool":    authorizeTool,
	"batch":             batch,
	"authorize":         authorize,
	"depart":            depart,
	"wake":              wake,
	"opa":               func() call { return opa("verdict", requests()) },
	"opa-batch":         func() call { return opa("verdicts", batches()) },
}

func connect() *interlock.Client {
	// The empty streams send no heartbeat.
	return must(interlock.New(interlock.Settings{Address: onLoopback(*address), HeartbeatTimeout: 5 * time.Minute}))
}

func session(n int) string { return fmt.Sprintf("load-%s-%d", run, n) }

func requests() (list []*pb.ClassifyCommandRequest) {
	for _, command := range commands() {
		list = append(list, &pb.ClassifyCommandRequest{Command: command, Cwd: cwd})
	}
	return list
}

func batches() (list []*pb.ClassifyCommandsRequest) {
	all := requests()
	for chunk := range slices.Chunk(all[:len(all)/batchSize*batchSize], batchSize) {
		list = append(list, &pb.ClassifyCommandsRequest{Requests: chunk})
	}
	return list
}

// classify makes one RPC for each call, which an option of its own ensures.
func classify() call {
	client, list := connect(), requests()
	return func(n int, _ *time.Time) {
		must(client.ClassifyCommand(ctx, list[n%len(list)], grpc.EmptyCallOption{}))
	}
}

// classifyTogether lets the client send concurrent calls in one RPC, as it does for its users.
func classifyTogether() call {
	client, list := connect(), requests()
	return func(n int, _ *time.Time) { must(client.ClassifyCommand(ctx, list[n%len(list)])) }
}

func batch() call {
	client, list := connect(), batches()
	return func(n int, _ *time.Time) {
		if reply := must(client.ClassifyCommands(ctx, list[n%len(list)])); len(reply.Responses) != batchSize {
			log.Fatalf("a batch got %d verdicts", len(reply.Responses))
		}
	}
}

func authorize() call {
	client, list := connect(), commands()
	return func(n int, _ *time.Time) {
		request := &pb.AuthorizeCommandRequest{SessionId: session(n / 1000), Command: list[n%len(list)], Cwd: cwd}
		must(client.AuthorizeCommand(ctx, request))
	}
}

// authorizeTool reads and edits files of the project, as most of an agent's tool calls do.
func authorizeTool() call {
	client := connect()
	return func(n int, _ *time.Time) {
		tool, input := "Read", map[string]any{"file_path": fmt.Sprintf("%s/src/part_%d.py", cwd, n)}
		if n%3 == 0 {
			tool, input["old_string"], input["new_string"] = "Edit", "total = price", "total = price * count"
		}
		request := &pb.AuthorizeToolRequest{
			SessionId: session(n / 1000), Tool: tool, Input: must(structpb.NewStruct(input)), Cwd: cwd,
		}
		must(client.AuthorizeTool(ctx, request))
	}
}

// depart keeps as many sessions in use as there are callers, and gives each a hundred departures.
func depart() call {
	client := connect()
	return func(n int, _ *time.Time) {
		must(client.RecordDeparture(ctx, &pb.RecordDepartureRequest{
			SessionId:   session(n/(100**callers)**callers + n%*callers),
			Gate:        "tdd.red-first",
			Chosen:      fmt.Sprintf("Rename helper %d with no failing test first", n),
			Why:         "The change is mechanical, and the existing tests cover every caller",
			CostIfWrong: "A missed caller fails the build",
			Scope:       pb.Scope_SCOPE_ONCE,
		}))
	}
}

// opa encodes its requests beforehand and decodes no reply, so that the load's core never limits it.
func opa[Input any](rule string, inputs []Input) call {
	url := "http://" + onLoopback(*address) + "/v1/data/guard/" + rule
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostInFlight}}
	var bodies [][]byte
	for _, input := range inputs {
		bodies = append(bodies, must(json.Marshal(map[string]any{"input": input})))
	}
	return func(n int, _ *time.Time) {
		reply := must(client.Post(url, "application/json", bytes.NewReader(bodies[n%len(bodies)])))
		defer reply.Body.Close()
		if body := must(io.ReadAll(reply.Body)); !bytes.HasPrefix(body, []byte(`{"result":`)) {
			log.Fatalf("OPA replied %s", body)
		}
	}
}
