package relay

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/support/certs"
)

const (
	// Name is the first word of a relay's command line, and what makes the binary one.
	Name = "usher-relay"
	// endPipe lies in the server's folder. The relay holds it for as long as its ports, and a byte ends it.
	endPipe = "relay.v1"
	// The listeners follow the pipe.
	endFD = 3
)

// order comes on a relay's standard input. It has the pair in use, since the files may be broken just now.
type order struct {
	Job
	Chain [][]byte
	Key   []byte
}

func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // or ps shows "exe"
		if run() != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// Runs reports whether the server of a folder has a relay.
func Runs(dir string) bool { return pipe.Write(filepath.Join(dir, endPipe), "") == nil }

// Start returns once the ports take connections.
func Start(dir string, job Job, served *tls.Certificate) error {
	key, err := x509.MarshalPKCS8PrivateKey(served.PrivateKey)
	if err != nil {
		return err
	}
	text, _ := json.Marshal(order{job, served.Certificate, key}) // it has only text, numbers and bytes
	end, err := pipe.Make(filepath.Join(dir, endPipe))
	if err != nil {
		return err
	}
	defer end.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{Name, filepath.Base(dir)}, Env: []string{}, Stdin: bytes.NewReader(text),
		ExtraFiles: []*os.File{end}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	for _, port := range job.Ports {
		file, err := listen(port.Address)
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // the agent starts another if it ends too soon
	return nil
}

func listen(address string) (*os.File, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.(*net.TCPListener).File()
}

// End returns when the ports of a folder's relay are free, or should long have been.
func End(dir string) {
	path := filepath.Join(dir, endPipe)
	for tries := 0; tries < 1000 && pipe.Write(path, "\n") == nil; tries++ {
		time.Sleep(5 * time.Millisecond)
	}
	_ = os.Remove(path) // most servers have none
}

func run() error {
	var o order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return err
	}
	key, err := x509.ParsePKCS8PrivateKey(o.Key)
	if err != nil {
		return err
	}
	// The agent logs what is wrong with the files.
	r := New(certs.Renew(&tls.Certificate{Certificate: o.Chain, PrivateKey: key}, o.CertFile, o.KeyFile, zerolog.Nop()), DefaultLimits)
	var shuts []func()
	for i, port := range o.Ports {
		file := os.NewFile(uintptr(endFD+1+i), port.Address)
		listener, err := net.FileListener(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		shuts = append(shuts, r.Serve(listener, port.Behind))
	}
	awaitEnd(o.Server)
	for _, shut := range shuts {
		shut()
	}
	unix.Close(endFD)
	r.tasks.Wait()
	return nil
}

func awaitEnd(server int) {
	ends := []unix.PollFd{{Fd: endFD, Events: unix.POLLIN}}
	if pidfd, err := unix.PidfdOpen(server, 0); err == nil {
		ends = append(ends, unix.PollFd{Fd: int32(pidfd), Events: unix.POLLIN})
	} else if errors.Is(err, unix.ESRCH) {
		return
	}
	for {
		if _, err := unix.Poll(ends, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
