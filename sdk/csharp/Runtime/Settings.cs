#nullable enable
using System;
using System.Globalization;
using System.Linq;
using System.Net;

namespace Usher
{
    /// <summary>Where usher is, and who this server is to it.</summary>
    internal sealed class Settings
    {
        private Settings(Transport transport, string instance, string? region, string connect, string? roomsFile) =>
            (Transport, Instance, Region, Connect, RoomsFile) = (transport, instance, region, connect, roomsFile);

        public Transport Transport { get; }
        public string Instance { get; }
        public string? Region { get; }

        /// <summary>As JSON.</summary>
        public string Connect { get; }

        /// <summary>It is set when usher has started the process.</summary>
        public string? RoomsFile { get; }

        /// <summary>Returns null for a server that runs alone, and throws what is wrong.</summary>
        public static Settings? Read(GameServerOptions options)
        {
            var roomsFile = Variable("ROOMS_FILE");
            // usher knows a process that it started by its variables, whatever the game was built with.
            string? Choose(string? option, string name) => roomsFile != null ? Variable(name) ?? Given(option) : Given(option) ?? Variable(name);
            var (url, key, instance) = (Choose(options.Url, "URL"), Choose(options.Key, "KEY"), Choose(options.Instance, "INSTANCE"));
            if (roomsFile != null && (url == null || instance == null))
            {
                throw new FormatException("USHER_ROOMS_FILE is set without USHER_URL and USHER_INSTANCE; pass on all the USHER_* variables");
            }
            if (url == null)
            {
                return key != null ? throw new FormatException("a key is set, but no URL; set Url or USHER_URL")
                    : options.Alone || Variable("ALONE") == "1" ? (Settings?)null
                    : throw new FormatException("no URL is set; set Url or USHER_URL, or to try the game without usher, Alone or USHER_ALONE=1");
            }
            var fleet = Choose(options.Fleet, "FLEET") ?? throw new FormatException("Fleet or USHER_FLEET is required");

            var given = options.Connect ?? new Connect();
            // A hosted game knows only the port that it binds, and usher keeps the address that a report leaves out.
            var connect = roomsFile != null ? new Connect() : new Connect
            {
                Host = Given(given.Host) ?? Variable("PUBLIC_HOST"),
                Port = given.Port != 0 ? given.Port : PublicPort(),
                Transport = Given(given.Transport) ?? Variable("TRANSPORT"),
            };
            foreach (var field in given.Extra)
            {
                connect.Extra[field.Key] = field.Value;
            }
            instance ??= connect.Port != 0 ? Dns.GetHostName() + ":" + Json.Whole(connect.Port)
                : throw new FormatException("set Connect.Port or Instance, to tell this server from others on its host");
            var transport = new Transport(url, key ?? "", Choose(options.Env, "ENV") ?? "dev", fleet);
            return new Settings(transport, instance, Choose(options.Region, "REGION"), Encode(connect), roomsFile);
        }

        /// <summary>Returns the config of the rooms of a server that runs alone.</summary>
        public static string? ReadLocalConfig()
        {
            try
            {
                return Json.Parse(Variable("ROOM_CONFIG") ?? "null").Raw;
            }
            catch (FormatException cause)
            {
                throw UsherException.Because("USHER_ROOM_CONFIG", cause);
            }
        }

        public static string Encode(Connect connect) => Json.Object(
            new[] { ("host", Json.Optional(connect.Host)), ("port", connect.Port == 0 ? null : Json.Whole(connect.Port)), ("transport", Json.Optional(connect.Transport)) }
                .Concat(connect.Extra.Select(field => (field.Key, Json.Optional(field.Value)))).ToArray());

        private static string? Given(string? text) => string.IsNullOrEmpty(text) ? null : text;

        private static string? Variable(string name) => Given(Environment.GetEnvironmentVariable("USHER_" + name));

        private static int PublicPort()
        {
            var text = Variable("PUBLIC_PORT");
            return text == null ? 0 : ushort.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out var port) && port > 0 ? port
                : throw new FormatException($"USHER_PUBLIC_PORT: {Json.Quote(text)} is not a port from 1 to 65535");
        }
    }
}
