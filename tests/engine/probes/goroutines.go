// Goroutines that block, are preempted, outgrow their stacks and panic. Each calls `leaf` a known
// number of times.
package main

import "sync"

//go:noinline
func leaf() (sum int) {
	for i := 0; i < 20000; i++ {
		sum += i ^ sum
	}
	return
}

//go:noinline
func sends(results chan int) {
	for i := 0; i < 30; i++ {
		results <- leaf()
	}
}

//go:noinline
func receives(results chan int) {
	for i := 0; i < 30; i++ {
		if <-results; i%3 == 0 {
			leaf()
		}
	}
}

//go:noinline
func spins() {
	for i := 0; i < 700; i++ {
		leaf()
	}
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return leaf()
	}
	return descend(depth-1) + 1
}

//go:noinline
func grows() {
	descend(5000)
	leaf()
}

//go:noinline
func fails(pointer *int) {
	defer func() { recover() }()
	*pointer = leaf()
}

//go:noinline
func survives() {
	fails(nil)
	leaf()
	leaf()
}

func main() {
	var group sync.WaitGroup
	results := make(chan int)

	for _, work := range []func(){func() { sends(results) }, func() { receives(results) }, spins, grows, survives} {
		group.Add(1)
		go func(work func()) {
			work()
			group.Done()
		}(work)
	}
	group.Wait()
	leaf()
}
