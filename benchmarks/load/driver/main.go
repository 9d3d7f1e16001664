// Command driver puts load on one server through the Go client, and prints the latencies as JSON.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

var (
	work     = flag.String("work", "classify", "one of the works, or hold")
	address  = flag.String("address", "", "the server, on loopback")
	other    = flag.String("other", "", "the replica on which a wake is answered")
	corpus   = flag.String("corpus", "", "a file that holds a JSON list of commands")
	callers  = flag.Int("callers", 1, "callers that each send a call as soon as their last has returned")
	rate     = flag.Int("rate", 0, "send this many calls a second instead, whether or not others have returned")
	duration = flag.Duration("duration", time.Second, "how long to measure")
	warmUp   = flag.Duration("warm-up", 0, "how long to call before measuring")
)

func main() {
	flag.Parse()
	// The second thread keeps the open loop's pace, and the collector should not add to latencies.
	runtime.GOMAXPROCS(1 + min(*rate, 1))
	debug.SetGCPercent(1000)
	if *work == "hold" {
		hold(*callers)
		return
	}
	build, found := works[*work]
	if !found {
		log.Fatalf("no such work: %s", *work)
	}
	call, loop := build(), closedLoop
	if *rate > 0 {
		loop = openLoop
	}
	loop(call, *warmUp)
	began := time.Now()
	latencies := loop(call, *duration)
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{
		"seconds": time.Since(began).Seconds(), "latencies": latencies,
	}))
}

func commands() (list []string) {
	check(json.Unmarshal(must(os.ReadFile(*corpus)), &list))
	return list
}

func onLoopback(address string) string {
	if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
		log.Fatalf("%q is not a loopback address", address)
	}
	return address
}

// check ends the run at the first failure, so that no figure counts one.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
