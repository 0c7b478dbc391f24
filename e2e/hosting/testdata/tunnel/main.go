// Tunnel stands in for an engine: what a test sends to its port goes to its Agones endpoint, byte for byte.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"
)

func main() {
	endpoint := "localhost:" + os.Args[1]
	if os.Args[1] != os.Getenv("AGONES_SDK_HTTP_PORT") {
		log.Fatal("the placeholder and the variable differ")
	}
	listener, err := net.Listen("tcp", ":"+os.Getenv("PORT"))
	if err != nil {
		log.Fatal(err)
	}
	for sdk, err := net.Dial("tcp", endpoint); err != nil || sdk.Close() != nil; sdk, err = net.Dial("tcp", endpoint) {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println("listening")
	for test, err := listener.Accept(); err == nil; test, err = listener.Accept() {
		go func() {
			defer test.Close()
			if sdk, err := net.Dial("tcp", endpoint); err == nil {
				go func() { io.Copy(sdk, test); sdk.Close() }()
				io.Copy(test, sdk)
			}
		}()
	}
}
