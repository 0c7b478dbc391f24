#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>
    /// Keeps usher told of one process's rooms, through any outage, and hands the game usher's commands.
    /// Any thread may use it, and nothing here throws. What goes wrong goes to OnError, and a server whose settings are wrong admits nobody.
    /// </summary>
    public sealed class GameServer : IDisposable
    {
        private const string LocalName = "local";
        private const int LocalCapacity = 16, MostLocal = 100;

        private readonly CancellationTokenSource stop = new CancellationTokenSource();
        private readonly UsherException? misconfigured;
        private readonly string? localConfig;
        private long roomsMade;

        /// <summary>Make it on the game's main thread. It does not wait for usher, which need not be up yet.</summary>
        public GameServer(GameServerOptions? options = null)
        {
            Options = options ?? new GameServerOptions();
            Callbacks = new Callbacks(Options);
            try
            {
                Settings = Settings.Read(Options);
                localConfig = Settings == null ? Settings.ReadLocalConfig() : null;
            }
            catch (Exception cause)
            {
                Callbacks.Tell(misconfigured = UsherException.Because("this server admits nobody", cause));
                return;
            }
            if (Settings == null)
            {
                Callbacks.Tell(new UsherException(UsherException.Unavailable, "this server runs alone and lets anyone in; set USHER_URL to check tickets"));
                return;
            }
            Beats = new Beats(this, Settings, stop.Token);
            if (Settings.RoomsFile != null)
            {
                Hosting = new Hosting(this, Settings.RoomsFile);
                _ = Hosting.WatchAsync(stop.Token);
                Beats.Wake();
            }
        }

        /// <summary>Whether usher started this process, and so makes its rooms.</summary>
        public bool Hosted => Hosting != null;

        /// <summary>It guards the rooms and all that is in them, and is never held during a request or a callback.</summary>
        internal object Lock { get; } = new object();
        internal Dictionary<string, Room> Rooms { get; } = new Dictionary<string, Room>();
        internal GameServerOptions Options { get; }
        internal Callbacks Callbacks { get; }

        /// <summary>There are none when the server runs alone, or cannot run.</summary>
        internal Settings? Settings { get; }
        internal Beats? Beats { get; }
        internal Hosting? Hosting { get; }
        internal bool Closed { get; private set; }

        /// <summary>
        /// Begins a match, under a new session. The name is free again once the room has ended.
        /// If the room cannot be added, OnError says why, and the one that is returned admits nobody.
        /// </summary>
        public Room AddRoom(RoomOptions options)
        {
            options ??= new RoomOptions();
            lock (Lock)
            {
                var obstacle = Closed ? "the server is closed"
                    : Hosted ? "usher hosts this process and makes its rooms; take them from OnOpen"
                    : string.IsNullOrEmpty(options.Name) ? "its name is required"
                    : Rooms.ContainsKey(options.Name) ? $"room {options.Name} has not ended; call its End first"
                    : null;
                if (obstacle == null && misconfigured == null)
                {
                    return Open(options, Guid.NewGuid().ToString("N")[..16], localConfig);
                }
                var room = new Room(this, options, "", null) { Ended = true };
                room.Answer(misconfigured ?? new UsherException(UsherException.Invalid, "a room was not added: " + obstacle));
                if (misconfigured == null)
                {
                    Callbacks.Tell(room.Refusal!);
                }
                return room;
            }
        }

        /// <summary>
        /// Returns the room that a player asks for, or with no name the oldest, once OnOpen has returned for it; or null. It finds a
        /// hosted room however early the player comes. A server that runs alone makes a room that is missing.
        /// </summary>
        public async Task<Room?> RoomAsync(string? name = null)
        {
            // Also when the name is known, since it may stand for a new session by now.
            Hosting?.Read();
            Room? room;
            lock (Lock)
            {
                room = !string.IsNullOrEmpty(name) ? Rooms.GetValueOrDefault(name!)
                    : Rooms.Values.Where(r => r.Orders.Saved == null && Hosting?.IsLeaving(r) != true).OrderBy(r => r.Number).FirstOrDefault();
                if (room == null && Settings == null && misconfigured == null && !Closed && Rooms.Count < MostLocal)
                {
                    room = AddRoom(new RoomOptions { Name = string.IsNullOrEmpty(name) ? LocalName : name!, Capacity = LocalCapacity });
                }
                if (Settings != null && !Hosted && roomsMade == 0)
                {
                    // It is said once.
                    roomsMade++;
                    Callbacks.Tell(new UsherException("room_not_found", "usher did not start this server, so it must call AddRoom itself"));
                }
            }
            await (room?.Opened.Task ?? Task.CompletedTask).ConfigureAwait(false);
            return room;
        }

        /// <summary>Ends every room but those that are being suspended. Reports whether usher has heard of them all in time.</summary>
        public async Task<bool> CloseAsync(int timeoutMs = 5000)
        {
            var (timeUp, saves) = (Task.Delay(Math.Max(timeoutMs, 0)), new List<Task>());
            lock (Lock)
            {
                Closed = true;
                foreach (var room in Rooms.Values.ToList())
                {
                    if (room.Orders.Saved is Task saved)
                    {
                        saves.Add(saved);
                    }
                    else
                    {
                        room.End();
                    }
                }
            }
            await Task.WhenAny(Task.WhenAll(saves), timeUp).ConfigureAwait(false);
            await Task.WhenAny(Beats?.CloseAsync() ?? Task.CompletedTask, timeUp).ConfigureAwait(false);
            stop.Cancel();
            lock (Lock)
            {
                if (Rooms.Count == 0 && Beats?.HasEnds != true)
                {
                    return true;
                }
            }
            Callbacks.Tell(new UsherException(UsherException.Unavailable, "usher has not heard of the end of every room"));
            return false;
        }

        /// <summary>Waits for CloseAsync, where the game cannot await it, as when Unity quits.</summary>
        public void Dispose() => CloseAsync().Wait();

        /// <summary>Makes a room under a name that is free. It needs the lock, as does Forget.</summary>
        internal Room Open(RoomOptions options, string session, string? config)
        {
            var room = Rooms[options.Name] = new Room(this, options, session, config) { Number = ++roomsMade };
            // No beat need tell usher of these sessions.
            if (Hosted || Settings == null)
            {
                room.Answer(null);
            }
            Callbacks.Add(() => Options.OnOpen?.Invoke(room));
            Callbacks.Add(() => room.Opened.SetResult(true));
            Beats?.Wake();
            return room;
        }

        /// <summary>Frees a room's name, and stops its reports.</summary>
        internal void Forget(Room room)
        {
            if (Rooms.GetValueOrDefault(room.Name) == room)
            {
                Rooms.Remove(room.Name);
                Hosting?.Forget(room);
            }
        }
    }
}
