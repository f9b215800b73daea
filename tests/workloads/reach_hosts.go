// Usage: reach_hosts HOST:PORT...
package main

import (
	"net"
	"os"
)

func main() {
	for _, host := range os.Args[1:] {
		if _, err := net.Dial("tcp", host); err != nil {
			panic(err)
		}
	}
}
