// Ask before two commands, then wait for the user. Answer with `interlock review`.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	interlock "interlock.example/client"
	"interlock.example/client/interlockv1"
)

const session = "example-go"

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	client, err := interlock.New(interlock.Settings{})
	if err != nil {
		return err
	}
	defer client.Close()
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}

	for _, command := range []string{"git status", "git push --force origin main"} {
		decision, err := client.AuthorizeCommand(ctx, &interlockv1.AuthorizeCommandRequest{
			SessionId: session, Command: command, Cwd: cwd, WaitForReviewer: true,
		})
		if err != nil {
			return err
		}
		if decision.GetAllowed() {
			fmt.Printf("%s: allowed\n", command)
		} else {
			fmt.Printf("%s: refused\n", command)
		}
	}

	ack, err := client.AwaitUserAck(ctx, &interlockv1.AwaitUserAckRequest{
		SessionId: session,
		Prompt:    "Have you signed in?",
		Options:   []*interlockv1.AckOption{{Id: "done", Label: "Yes"}, {Id: "cancel", Label: "Give up"}},
	})
	if err != nil {
		return err
	}
	fmt.Println("choice:", ack.Choice)
	return nil
}
