package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	interlock "interlock.example/client"
	pb "interlock.example/client/interlockv1"
)

const (
	waitsPerConnection = 100
	// humanPause lets both replicas finish with the new prompt, as they would have before a human answers.
	humanPause = 5 * time.Millisecond
)

// ask opens a wait and returns once it is pending. The channel is closed when it has been answered.
func ask(client *interlock.Client, sessionID string) (promptID string, answered <-chan struct{}) {
	pending, done := make(chan string, 1), make(chan struct{})
	request := &pb.AwaitUserAckRequest{
		SessionId: sessionID,
		Prompt:    "Have you signed in to the registry?",
		Options:   []*pb.AckOption{{Id: "yes", Label: "Yes"}, {Id: "no", Label: "Give up"}},
	}
	go func() {
		ack := must(client.AwaitUserAck(ctx, request, interlock.OnPending(func(id string) { pending <- id })))
		if ack.Choice != "yes" {
			log.Fatalf("a wait ended with %+v", ack)
		}
		close(done)
	}()
	return <-pending, done
}

// hold opens waits, says so, and keeps them open until its standard input ends.
func hold(waits int) {
	opened := make(chan struct{})
	for n := range waits / waitsPerConnection {
		go func() {
			client := connect()
			for range waitsPerConnection {
				ask(client, session(n))
			}
			opened <- struct{}{}
		}()
	}
	for range waits / waitsPerConnection {
		<-opened
	}
	fmt.Println("holding")
	must(io.Copy(io.Discard, os.Stdin))
}

// wake times from sending an answer to one replica until the wait on the other has its result.
func wake() call {
	client := connect()
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	reviewer := pb.NewReviewServiceClient(must(grpc.NewClient(onLoopback(*other), plain)))
	signed := metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("INTERLOCK_REVIEWER_TOKEN"))
	return func(_ int, start *time.Time) {
		id, answered := ask(client, session(0))
		time.Sleep(humanPause)
		*start = time.Now()
		go func() { must(reviewer.AnswerPrompt(signed, &pb.AnswerPromptRequest{PromptId: id, Choice: "yes"})) }()
		<-answered
	}
}
