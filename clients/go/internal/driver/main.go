// The driver makes the calls that tests/clients sends it, a JSON object a line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"reflect"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	interlock "interlock.example/client"
)

type step struct {
	RPC     string
	Request json.RawMessage
	// Together holds steps to make at the same time.
	Together []step
	// Connect replaces the client with one made from these variables and timeouts.
	Connect *struct {
		Env                  map[string]string
		Reconnect, Heartbeat float64
	}
}

type object = map[string]any

func emit(key string, value any) {
	if err := json.NewEncoder(os.Stdout).Encode(object{key: value}); err != nil {
		log.Fatal(err)
	}
}

func main() {
	var client *interlock.Client
	for steps := json.NewDecoder(os.Stdin); steps.More(); {
		var next step
		if err := steps.Decode(&next); err != nil {
			log.Fatal(err)
		}
		var result any
		var err error
		if next.Together != nil {
			result = together(client, next.Together)
		} else if next.Connect == nil {
			result, err = call(client, next)
		} else {
			if client != nil {
				client.Close()
			}
			for name, value := range next.Connect.Env {
				os.Setenv(name, value)
			}
			client, err = interlock.New(interlock.Settings{
				ReconnectTimeout: time.Duration(next.Connect.Reconnect * float64(time.Second)),
				HeartbeatTimeout: time.Duration(next.Connect.Heartbeat * float64(time.Second)),
			})
		}
		emit(outcome(result, err))
	}
}

func outcome(result any, err error) (key string, value any) {
	if failure, ok := errors.AsType[*interlock.Error](err); ok {
		return "error", object{"code": failure.Code, "reason": failure.Reason, "message": failure.Message}
	} else if err != nil {
		log.Fatal(err)
	}
	return "result", result
}

func together(client *interlock.Client, steps []step) []object {
	outcomes := make([]object, len(steps))
	var calls sync.WaitGroup
	for place, each := range steps {
		calls.Go(func() {
			key, value := outcome(call(client, each))
			outcomes[place] = object{key: value}
		})
	}
	calls.Wait()
	return outcomes
}

// call invokes the client's method that is named after the RPC.
func call(client *interlock.Client, next step) (any, error) {
	method := reflect.ValueOf(client).MethodByName(next.RPC)
	request := reflect.New(method.Type().In(1).Elem())
	if err := protojson.Unmarshal(next.Request, request.Interface().(proto.Message)); err != nil {
		return nil, err
	}
	args := []reflect.Value{reflect.ValueOf(context.Background()), request}
	if method.Type().In(2) == reflect.TypeFor[[]interlock.WaitOption]() {
		args = append(args, reflect.ValueOf(interlock.OnPending(func(id string) { emit("pending", id) })))
	}
	results := method.Call(args)
	if err, failed := results[1].Interface().(error); failed {
		return nil, err
	}
	if ack, ok := results[0].Interface().(interlock.Ack); ok {
		return object{"choice": ack.Choice, "timedOut": ack.TimedOut, "comment": ack.Comment}, nil
	}
	reply, err := protojson.Marshal(results[0].Interface().(proto.Message))
	return json.RawMessage(reply), err
}
