package cli

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/client"
)

func healthCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if a front end answers and reaches its store",
		Long: "Exit with 0 if a front end answers and reaches its store.\n\n" +
			"It sends no key. At a loopback address it takes any certificate, since none is made out to that name.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{InsecureSkipVerify: isLoopback(address)}}
			defer transport.CloseIdleConnections()
			c, err := client.New(client.Options{URL: address, HTTPClient: &http.Client{Transport: transport, Timeout: 5 * time.Second}})
			if err != nil {
				return usagef("%v", err)
			}
			if err := c.Ready(cmd.Context()); err != nil {
				return remoteError(err)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "ready")
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "url", defaultURL, urlUsage)
	return cmd
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}
