#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>
    /// What a hosted process knows of the rooms that usher gave it. They come by the rooms file and by the replies to
    /// beats, and either may be behind the other.
    /// </summary>
    internal sealed class Hosting
    {
        // It is far more rooms than can end while the file or a reply is on its way.
        private const int MostRemembered = 4096;
        // Under Unity a FileSystemWatcher polls too, and less often.
        private const int PollMs = 100;

        private readonly GameServer server;
        private readonly string path;
        // It is held from a read until that has been acted on, so that no older one follows a newer.
        private readonly object reading = new object();
        // The matches that were here and must not open again, oldest first.
        private readonly List<(string, string)> gone = new List<(string, string)>();
        private HashSet<(string, string)> listed = new HashSet<(string, string)>();
        private string? lastText;
        private bool failing;

        public Hosting(GameServer server, string path) => (this.server, this.path) = (server, path);

        public async Task WatchAsync(CancellationToken stop)
        {
            while (!stop.IsCancellationRequested)
            {
                Read();
                await Task.Delay(PollMs, CancellationToken.None).ConfigureAwait(false);
            }
        }

        /// <summary>Changes nothing when the file cannot be read: the replies to beats still bring every command.</summary>
        public void Read()
        {
            lock (reading)
            {
                try
                {
                    var text = File.ReadAllText(path);
                    if (text != lastText)
                    {
                        TakeListing(Json.Parse(text)["rooms"].Items);
                    }
                    (lastText, failing) = (text, false);
                }
                catch (Exception cause)
                {
                    if (!failing && !server.Closed)
                    {
                        server.Callbacks.Tell(UsherException.Because("USHER_ROOMS_FILE cannot be read, so rooms open only with the next beat", cause));
                    }
                    failing = true;
                }
            }
        }

        /// <summary>Obeys the open commands in the reply to some reports. It needs the server's lock, as do the next two.</summary>
        public void TakeOpenings(List<Json> commands, List<Report> part)
        {
            foreach (var command in commands.Where(c => c["do"].Text == "open"))
            {
                // A room that the beat did not report came meanwhile, and may be the newer of the two.
                var given = OptionsOf(command["room"], command);
                Open(given, command, part.Exists(sent => sent.Room == server.Rooms.GetValueOrDefault(given.Name)));
            }
        }

        public bool IsLeaving(Room room) => room.WasListed && !listed.Contains((room.Name, room.Session));

        public void Forget(Room room)
        {
            gone.Add((room.Name, room.Session));
            // The file stays as it is for as long as the agent is down.
            if (gone.Count > MostRemembered)
            {
                gone.Remove(gone.Find(match => !listed.Contains(match)));
            }
        }

        private static RoomOptions OptionsOf(Json name, Json room) => new RoomOptions
        {
            Name = name.Text ?? "",
            Capacity = (int)(room["capacity"].Number ?? 0),
            Private = room["private"].IsTrue,
            Attributes = room["attributes"].Fields.ToDictionary(field => field.Key, field => field.Value.Text ?? ""),
            Teams = room["teams"].Fields.ToDictionary(field => field.Key, field => new Team((int)(field.Value["capacity"].Number ?? 0), field.Value["spectators"].IsTrue)),
        };

        private void TakeListing(List<Json> rooms)
        {
            var matches = rooms.Select(room => (room["name"].Text ?? "", room["session"].Text ?? "")).ToHashSet();
            if (matches.Any(match => match.Item1.Length == 0 || match.Item2.Length == 0))
            {
                throw new FormatException("a room in it has no name or no session");
            }
            lock (server.Lock)
            {
                listed = matches;
                foreach (var room in rooms)
                {
                    // A room that the file never had came by a reply, and may be the newer of the two.
                    var given = OptionsOf(room["name"], room);
                    var present = server.Rooms.GetValueOrDefault(given.Name);
                    Open(given, room, present?.WasListed == true);
                    // Only the file tells of an update, so a late reply cannot bring back an old one.
                    if (present != null && present.Session == room["session"].Text)
                    {
                        present.TakeUpdate(given, room["config"].Raw);
                    }
                }
                foreach (var room in server.Rooms.Values)
                {
                    room.WasListed |= listed.Contains((room.Name, room.Session));
                }
                // For a room that has left the file, the reply says whether to suspend or to close it.
                server.Beats?.Wake();
            }
        }

        /// <summary>Opens a room once. Another session of the same name gives way only if it is known to be outdated.</summary>
        private void Open(RoomOptions given, Json json, bool outdated)
        {
            var (session, present) = (json["session"].Text ?? "", server.Rooms.GetValueOrDefault(given.Name));
            if (server.Closed || (present != null && (present.Session == session || !outdated)) || gone.Contains((given.Name, session)))
            {
                return;
            }
            if (present != null)
            {
                server.Forget(present);
                present.Answer(new UsherException(UsherException.RoomClosed, $"room {present.Name} was placed again"));
                present.Orders.Close("replaced");
            }
            var room = server.Open(given, session, json["config"].Raw);
            (room.Given, room.WasListed) = (given, listed.Contains((given.Name, session)));
        }
    }
}
