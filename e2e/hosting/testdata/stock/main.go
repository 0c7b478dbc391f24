// Command stock has the habits of a dedicated server that knows nothing of usher.
//
// A TCP client can send it one line: "read PATH", "write PATH TEXT", "env NAME" or "args". Its console knows
// "exit", "players N" and "hang". Over UDP it answers A2S_INFO, after a challenge.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

var players, hangs atomic.Int32

func main() {
	bind := flag.String("bind", "127.0.0.1", "")
	tcp, udp := flag.String("tcp", os.Getenv("PORT"), "a port, or none"), flag.String("udp", "none", "a port, or none")
	savesOn := flag.Int("saves-on", 0, "the number of a signal; it dies of any other")
	needsInput := flag.Bool("needs-input", false, "quit at the end of the input")
	chatter := flag.Bool("chatter", false, "get packets on another socket, as from a master server")
	lasts := flag.Duration("lasts", time.Hour, "then exit with 1")
	flag.Parse()

	if *savesOn != 0 {
		signals := make(chan os.Signal, 2)
		signal.Notify(signals, syscall.Signal(*savesOn))
		go func() {
			<-signals
			save(signals)
		}()
	}
	go console(*needsInput)
	if *needsInput {
		time.Sleep(300 * time.Millisecond)
	}
	if *udp != "none" {
		go answerQueries(or(net.ListenPacket("udp", *bind+":"+*udp)))
	}
	if *tcp != "none" {
		go serve(or(net.Listen("tcp", *bind+":"+*tcp)))
	}
	if *chatter {
		go chat(or(net.ListenPacket("udp", "127.0.0.1:0")))
	}
	time.Sleep(*lasts)
	os.Exit(1)
}

func or[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// save takes a while, and gives up at a second signal.
func save(signals <-chan os.Signal) {
	select {
	case <-signals:
		os.Exit(2)
	case <-time.After(300 * time.Millisecond):
	}
	fmt.Println("saved")
	os.Exit(0)
}

func console(needsInput bool) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Printf("heard %q\n", lines.Text())
		switch verb, rest, _ := strings.Cut(lines.Text(), " "); verb {
		case "exit":
			save(nil)
		case "players":
			players.Store(int32(or(strconv.Atoi(rest))))
		case "hang":
			hangs.Store(1)
		}
	}
	if needsInput {
		os.Exit(0)
	}
}

func serve(listener net.Listener) {
	for {
		conn := or(listener.Accept())
		line, _ := bufio.NewReader(conn).ReadString('\n')
		words := append(strings.SplitN(strings.TrimSpace(line), " ", 3), "", "")
		switch path := os.ExpandEnv(words[1]); words[0] {
		case "read":
			if text, err := os.ReadFile(path); err != nil {
				fmt.Fprint(conn, "error: ", err)
			} else {
				conn.Write(text)
			}
		case "write":
			os.MkdirAll(filepath.Dir(path), 0o755)
			fmt.Fprint(conn, os.WriteFile(path, []byte(words[2]), 0o644))
		case "env":
			fmt.Fprint(conn, os.Getenv(words[1]))
		case "args":
			fmt.Fprintf(conn, "%q", flag.Args())
		}
		conn.Close()
	}
}

func answerQueries(conn net.PacketConn) {
	const start, challenge, bots = "\xff\xff\xff\xff", "1234", 2
	for packet := make([]byte, 100); ; {
		n, from, _ := conn.ReadFrom(packet)
		answer := start + "A" + challenge
		if string(packet[:n]) == start+"TSource Engine Query\x00"+challenge {
			answer = start + "I\x11name\x00map\x00folder\x00game\x00\x01\x00" + string([]byte{byte(players.Load() + bots), 16, bots}) + "dl\x00\x001.0\x00"
		}
		if hangs.Load() == 0 {
			conn.WriteTo([]byte(answer), from)
		}
	}
}

func chat(conn net.PacketConn) {
	for range time.Tick(50 * time.Millisecond) {
		conn.WriteTo([]byte("hello"), conn.LocalAddr())
		conn.ReadFrom(make([]byte, 10))
	}
}
