package example

import (
	"fmt"
	"testing"
)

const extra = 0

var sum uint64

func BenchmarkSteps(b *testing.B) {
	for which := 0; which < 10; which++ {
		steps := uint64(1000 * (which + 1))
		if which == 3 {
			steps += 4 * extra
		}
		b.Run(fmt.Sprint(which), func(b *testing.B) {
			if steps == 1000 {
				fmt.Println("this parts a name from its result")
			}
			for n := 0; n < b.N; n++ {
				for i := uint64(0); i < steps; i++ {
					sum = sum*3 + i
				}
			}
		})
	}
}
