// Command serve runs the React, Vue and Next shops until it is interrupted, for trying jobs by hand.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"thresh/cmd/bench/frameworks"
)

func main() {
	dir := flag.String("frameworks", "cmd/thresh/testdata/frameworks", "the folder in which the shops were built")
	quiet := flag.Bool("quiet", false, "leave out the stream, polls, workers and broken products")
	flag.Parse()

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, framework := range frameworks.All {
		shop, err := frameworks.Serve(*dir, framework, *quiet)
		if err != nil {
			log.Fatal(err)
		}
		defer shop.Close()
		fmt.Println(framework, shop.Start())
	}
	<-interrupted.Done()
}
