// Package run runs a game server that knows nothing of usher, and beats in its place.
package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/agent/program"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// Options describes a server and its one room.
type Options struct {
	Client              *client.Client
	Fleet, Room, Region string
	Capacity, Port      int
	// PublicHost is the machine's host name if it is empty.
	PublicHost string
	Transport  api.Transport
	// Command may hold placeholders, and has no config for them.
	Command []string
	// These are a deployment's fields of the same names. QueryPort is Port if it is 0.
	StopSignal, StopInput, KickInput, ReadyLog string
	Query                                      api.QueryProtocol
	QueryPort                                  int
	Agones                                     bool
	// StopGrace is the time until SIGKILL, when it is usher that stops the server.
	StopGrace time.Duration
	Log       zerolog.Logger
}

// Game runs the server on this process's standard files, passes on this process's signals, and
// returns the server's exit code. ctx can only prevent the start: it is signals that stop a server.
func Game(ctx context.Context, o Options) (code int, err error) {
	host, err := os.Hostname()
	if err != nil {
		return 0, err
	}
	o.PublicHost = cmp.Or(o.PublicHost, host)
	var endpoint agones.Endpoint
	if o.Agones {
		if endpoint, err = listenForAgones(o.Log); err != nil {
			return 0, err
		}
		defer helper.Close(endpoint.Listeners)
	}
	cmd, err := command(o, endpoint.Ports)
	if err != nil {
		return 0, err
	}
	room := newRoom(o, host)
	if err := room.usher.CheckAccess(ctx); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 16)
	defer signal.Stop(signals)
	catch(signals)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if room.console, err = attach(cmd, o); err != nil {
		return 0, err
	}
	defer room.console.finish()
	exited, err := start(cmd)
	if err != nil {
		return 0, fmt.Errorf("the server did not start: %w", err)
	}

	beating, endRoom := context.WithCancel(context.WithoutCancel(ctx))
	told := make(chan struct{})
	go func() {
		defer close(told)
		if o.Agones {
			room.runAgones(beating, cmd.Process.Pid, endpoint)
		} else {
			room.run(beating, cmd.Process.Pid)
		}
	}()
	asked := supervise(cmd.Process, room, signals, exited)
	endRoom()
	endRest(cmd.Process, o.StopGrace, asked)
	select {
	case <-told:
	case <-signals: // whoever sent it does not want to wait out an outage
	}
	return exitCode(cmd.ProcessState), nil
}

// supervise returns when the main program has exited, and reports whether it was asked to stop.
func supervise(server *os.Process, room *room, signals <-chan os.Signal, exited <-chan struct{}) (asked bool) {
	var kill <-chan time.Time
	askToStop := func() {
		if !asked && (room.StopInput == "" || room.console.say(room.StopInput) != nil) {
			stopTree(server, cmp.Or(room.StopSignal, "SIGTERM"), room.StopGrace)
		}
		asked = true
	}
	for closed := room.closed; ; {
		select {
		case <-exited:
			return asked
		case received := <-signals:
			if received == syscall.SIGTERM && !room.leaving.Swap(true) {
				askToStop()
			} else {
				send(server, received)
			}
		case <-closed:
			closed, kill = nil, time.After(room.StopGrace)
			askToStop()
		case <-kill:
			room.Log.Warn().Msgf("the server still runs %v after it was asked to stop; killing it", room.StopGrace)
			send(server, syscall.SIGKILL)
		}
	}
}

func command(o Options, sdk agones.Ports) (*exec.Cmd, error) {
	dir, err := os.Getwd()
	port, values, words := strconv.Itoa(o.Port), placeholder.NewValues(o.Port, o.Room, dir, nil), slices.Clone(o.Command)
	maps.Copy(values.Named, sdk.Placeholders())
	for i := 0; i < len(words) && err == nil; i++ {
		words[i], err = values.Fill(words[i])
	}
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(words[0], words[1:]...)
	if cmd.Err != nil {
		return nil, fmt.Errorf("the program %q is not on PATH; give its path, such as ./server", words[0])
	}
	// Windows adds the file's extension by itself.
	if found, err := exec.LookPath(cmd.Path); err == nil {
		cmd.Path = found
	}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isKey), "PORT="+port)
	for name, value := range sdk.Variables() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd, program.Check(cmd.Path)
}

func isKey(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return strings.EqualFold(name, "USHER_KEY") || strings.EqualFold(name, "USHER_ADMIN_KEY")
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
