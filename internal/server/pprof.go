package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/server/httpio"
)

// servePprof serves Go's profiles on a listener of their own, if the config names one, until stop is called.
func servePprof(ctx context.Context, config Config) (stop func(), err error) {
	if config.PprofListen == "" {
		return func() {}, nil
	}
	tcp, err := new(net.ListenConfig).Listen(ctx, "tcp", config.PprofListen)
	if err != nil {
		return nil, fmt.Errorf("%w; --pprof-listen takes another HOST:PORT", err)
	}
	announcePprof(config.Log, tcp.Addr().(*net.TCPAddr))

	// There is no cmdline, which may hold the admin key and Redis's password.
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: config.Limits.requestTime, IdleTimeout: httpio.ClientTimeout}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(tcp) }) // it ends by being closed
	return func() {
		_ = server.Close() // nothing is lost with a profile
		serving.Wait()
	}, nil
}

func announcePprof(log zerolog.Logger, address *net.TCPAddr) {
	log.Info().Str("url", "http://"+address.String()+"/debug/pprof/").Msg("pprof is on")
	if !address.IP.IsLoopback() {
		log.Warn().Msg("--pprof-listen is not a loopback address, and pprof asks for no key; let only operators reach it")
	}
}
