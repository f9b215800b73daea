// Serves the current directory on a loopback address until SIGTERM.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	server := http.Server{Addr: os.Args[1], Handler: http.FileServer(http.Dir("."))}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() {
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()
	<-stop
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
}
