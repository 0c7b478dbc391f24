package cli

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/agent/run"
	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func runCommand() *cobra.Command {
	o := run.Options{StopGrace: 10 * time.Second}
	cmd := &cobra.Command{
		Use:   "run --fleet FLEET --room NAME --port PORT --capacity SEATS [flags] -- COMMAND...",
		Short: "Run an unmodified game server, and beat for it",
		Long: "Run an unmodified game server, and beat for it as one external room from when it binds its port.\n\n" +
			"The server gets its port in PORT, and does not get USHER_KEY. The command may hold {port}, {room} and {dir}.\n" +
			"Its open TCP connections count as players. Over UDP with no --query, a reserved seat stays taken until it is freed.\n" +
			"It is not started if usher refuses the key, and keeps running while usher is away.\n" +
			"When usher closes the room it is asked to stop, and killed 10 s later.\n\n" +
			"Signals, input, output and the exit code are passed on.",
		Example: "  usher run --fleet arena --room eu-1 --port 7777 --capacity 8 -- ./server --port {port}",
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Command, o.StopSignal = args, console.SignalName(o.StopSignal)
			if err := checkRun(o); err != nil {
				return usagef("%v", err)
			}
			r, err := connect(cmd)
			if err != nil {
				return err
			}
			o.Client, o.Log = r.Client, newLogger(cmd.ErrOrStderr())
			code, err := run.Game(cmd.Context(), o)
			if code != 0 {
				os.Exit(code) // it is the server's, and must not be explained as one of usher's
			}
			return err
		},
	}
	remoteFlags(cmd)
	_ = cmd.PersistentFlags().MarkHidden("json") // the output is the server's
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.Fleet, "fleet", "", "the room's `FLEET`")
	flags.StringVar(&o.Room, "room", "", "the room's `NAME`")
	flags.IntVar(&o.Port, "port", 0, "the `PORT` that the server binds")
	flags.IntVar(&o.Capacity, "capacity", 0, "the number of `SEATS`")
	flags.StringVar(&o.Region, "region", "", "the `REGION` that this machine is in")
	flags.StringVar(&o.PublicHost, "public-host", "", "the `HOST` that players connect to (default: this machine's host name)")
	flags.StringVar((*string)(&o.Transport), "transport", "tcp", "the `TRANSPORT` of the port: tcp, udp, tls, ws or wss")
	controlFlags{&o.StopSignal, &o.StopInput, &o.KickInput, &o.ReadyLog, &o.Query, &o.Agones}.define(flags)
	parsedFlag(flags, &o.QueryPort, "query-port", "the UDP `PORT` of --query (default: --port)", parsePortNumber)
	for _, name := range []string{"fleet", "room", "port", "capacity"} {
		_ = cmd.MarkFlagRequired(name) // the flag exists
	}
	return cmd
}

// checkRun refuses before the start what usher would refuse in every beat.
func checkRun(o run.Options) error {
	if len(o.Command) == 0 || o.Command[0] == "" {
		return errors.New("give the server's command after --")
	}
	if o.Query != "" && o.QueryPort == 0 && o.Transport != api.TransportUDP {
		return errors.New("--query is asked over UDP; give --transport udp, or --query-port")
	}
	if o.Agones && (o.Query != "" || o.ReadyLog != "") {
		return errors.New("--agones cannot go with --query or --ready-log, since the server itself says when it is ready and who is inside")
	}
	_, patternErr := regexp.Compile(o.ReadyLog)
	return errors.Join(
		console.Check(o.StopSignal, o.StopInput, o.KickInput),
		limits.Field("--ready-log", patternErr),
		limits.Field("--fleet", limits.CheckName(o.Fleet)),
		limits.Field("--room", limits.CheckRoomName(o.Room)),
		limits.Field("--port", limits.CheckRange(int64(o.Port), 1, 65535)),
		limits.Field("--capacity", limits.CheckRange(int64(o.Capacity), 0, limits.Capacity)),
		limits.Field("--region", limits.Optional(limits.CheckName, o.Region)),
		limits.Field("--public-host", limits.CheckText(o.PublicHost)),
		limits.Field("--transport", limits.OneOf(o.Transport, transports...)),
	)
}
