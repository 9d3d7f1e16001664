package main

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const mostInFlight = 10_000

// A call makes request number n. It may move start, to leave its own preparation out of the latency.
type call func(n int, start *time.Time)

var sent atomic.Int64

func timed(call call, start time.Time) float64 {
	call(int(sent.Add(1)), &start)
	return time.Since(start).Seconds()
}

// closedLoop finds the peak rate.
func closedLoop(call call, duration time.Duration) (latencies []float64) {
	var group sync.WaitGroup
	var lock sync.Mutex
	end := time.Now().Add(duration)
	for range *callers {
		group.Go(func() {
			var own []float64
			for now := time.Now(); now.Before(end); now = time.Now() {
				own = append(own, timed(call, now))
			}
			lock.Lock()
			defer lock.Unlock()
			latencies = append(latencies, own...)
		})
	}
	group.Wait()
	return latencies
}

// openLoop counts from when each call was due, so a stall is charged to every call that it delays.
func openLoop(call call, duration time.Duration) []float64 {
	var group sync.WaitGroup
	latencies := make([]float64, int(duration.Seconds()*float64(*rate)))
	places := make(chan struct{}, mostInFlight)
	began := time.Now()
	for n := range latencies {
		due := began.Add(time.Duration(n) * time.Second / time.Duration(*rate))
		sleepUntil(due)
		places <- struct{}{}
		group.Go(func() {
			latencies[n] = timed(call, due)
			<-places
		})
	}
	group.Wait()
	return latencies
}

// sleepUntil asks the kernel, because time.Sleep rounds up to about a millisecond.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		pause := syscall.NsecToTimespec(int64(left))
		_ = syscall.Nanosleep(&pause, nil) // A signal only ends it early, and the loop goes on.
	}
}
