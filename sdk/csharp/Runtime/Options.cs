#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>Whether the game wants new players: only an open room is offered.</summary>
    public enum Phase { Open, Draining, SelfClosed, Closing, Ended }

    /// <summary>One side of a room, or its spectators, who take none of the room's own seats.</summary>
    public sealed class Team
    {
        public Team(int capacity, bool spectators = false) => (Capacity, Spectators) = (capacity, spectators);

        public int Capacity { get; }
        public bool Spectators { get; }
    }

    public sealed class Drain
    {
        internal Drain(string cause, long? closesInMs) => (Cause, ClosesInMs) = (cause, closesInMs);

        public string Cause { get; }

        /// <summary>It is null for a drain with no deadline.</summary>
        public long? ClosesInMs { get; }
    }

    /// <summary>How players reach a room. usher only hands it on.</summary>
    public sealed class Connect
    {
        public string? Host { get; set; }
        public int Port { get; set; }
        public string? Transport { get; set; }

        /// <summary>Further fields, such as "string" for a whole address, or "steam_id".</summary>
        public Dictionary<string, string> Extra { get; } = new Dictionary<string, string>();
    }

    /// <summary>usher checks the values, and a refusal goes to OnError.</summary>
    public sealed class RoomOptions
    {
        public string Name { get; set; } = "";
        public int Capacity { get; set; }

        /// <summary>They make the capacity the sum of the playing ones.</summary>
        public Dictionary<string, Team> Teams { get; set; } = new Dictionary<string, Team>();

        /// <summary>A private room is reserved only by name.</summary>
        public bool Private { get; set; }
        public string? StudioState { get; set; }
        public Dictionary<string, string> Attributes { get; set; } = new Dictionary<string, string>();

        /// <summary>Takes the place of the server's.</summary>
        public Connect? Connect { get; set; }
    }

    /// <summary>
    /// A setting that is left out is read from its variable: USHER_URL, USHER_KEY, USHER_ENV, USHER_FLEET, USHER_REGION,
    /// USHER_INSTANCE, and for Connect USHER_PUBLIC_HOST, USHER_PUBLIC_PORT and USHER_TRANSPORT. In a process that
    /// usher hosts, the variables come first.
    /// Each callback runs once for a command, however often usher repeats it. What it throws goes to OnError.
    /// </summary>
    public sealed class GameServerOptions
    {
        public string? Url { get; set; }
        public string? Key { get; set; }
        public string? Env { get; set; }
        public string? Fleet { get; set; }
        public string? Region { get; set; }

        /// <summary>It must be the same after a restart. The default is the host name and Connect.Port.</summary>
        public string? Instance { get; set; }

        /// <summary>How players reach a room that has no address of its own.</summary>
        public Connect? Connect { get; set; }

        /// <summary>With no URL and no key, send nothing and let anyone in. USHER_ALONE=1 says the same.</summary>
        public bool Alone { get; set; }

        /// <summary>
        /// Where the callbacks run. The default is the context of the thread that makes the server, which in Unity and Godot is
        /// the main thread's. A loop of your own can use a <see cref="GameLoop"/>. With none, they run one at a time on the thread pool.
        /// </summary>
        public SynchronizationContext? Context { get; set; }

        /// <summary>Tells of each new room, before any other callback for it.</summary>
        public Action<Room>? OnOpen { get; set; }

        /// <summary>Asks the game to save a hosted room and disconnect its players. When its task is done, the room is gone.</summary>
        public Func<Room, Task>? OnSuspend { get; set; }

        /// <summary>Asks the game, with a reason, to finish the match and call End, now or later. Without it, the room ends at once.</summary>
        public Action<Room, string>? OnClose { get; set; }

        /// <summary>Asks the game to disconnect a player. Without it, they keep their seat until they leave.</summary>
        public Action<Room, string>? OnKick { get; set; }

        /// <summary>Tells that the room gets no new players, and OnUndrain that this was undone.</summary>
        public Action<Room, Drain>? OnDrain { get; set; }
        public Action<Room>? OnUndrain { get; set; }

        /// <summary>Gets each outage, refusal and warning once, when it begins. Without it, they go to standard error.</summary>
        public Action<UsherException>? OnError { get; set; }
    }
}
