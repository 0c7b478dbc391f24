// Command server does what its arguments say, in order, and then waits. It has no SIGTERM handler.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	rooms := filepath.Dir(os.Getenv("USHER_ROOMS_FILE"))
	var held [][]byte
	for _, step := range os.Args[1:] {
		verb, arg, _ := strings.Cut(step, "=")
		number, _ := strconv.Atoi(arg)
		switch verb {
		case "say":
			fmt.Println(arg)
		case "env":
			fmt.Printf("%s=%q\n", arg, os.Getenv(arg))
		case "cat":
			text, err := os.ReadFile(os.ExpandEnv(arg))
			fmt.Println(string(text), err)
		case "write":
			fmt.Println("write", arg, os.WriteFile(os.ExpandEnv(arg), nil, 0o600))
		case "count":
			for i := range number {
				fmt.Fprintf([]io.Writer{os.Stdout, os.Stderr}[i%2], "%s %d\n", arg, i)
			}
		case "flood":
			for range number << 8 {
				fmt.Println(strings.Repeat("x", 4095))
			}
		case "await":
			for _, err := os.Stat(filepath.Join(rooms, arg)); err != nil; _, err = os.Stat(filepath.Join(rooms, arg)) {
				time.Sleep(20 * time.Millisecond)
			}
		case "deaf":
			signal.Ignore(syscall.SIGTERM)
		case "eat":
			for range number {
				held = append(held, []byte(strings.Repeat("x", 1<<20)))
			}
		case "tcp":
			go echoTCP(arg)
		case "udp":
			go echoUDP(arg)
		case "exit":
			os.Exit(number)
		}
	}
	time.Sleep(time.Hour)
	fmt.Println(len(held))
}

func echoTCP(port string) {
	listener, err := net.Listen("tcp", ":"+port)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go func() { io.Copy(conn, conn); conn.Close() }()
		}
	}
	panic(err)
}

func echoUDP(port string) {
	conn, err := net.ListenPacket("udp", ":"+port)
	for packet := make([]byte, 64); err == nil; {
		n, from, _ := conn.ReadFrom(packet)
		_, err = conn.WriteTo(packet[:n], from)
	}
	panic(err)
}
