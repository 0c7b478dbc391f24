#nullable enable
using System;
using System.Linq;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>What came of a ticket. Unless it is Ok, turn the player away.</summary>
    public class Admission
    {
        internal Admission(UsherException error) => Error = error;

        internal Admission(string player, string? team, string? data, string? config) => (Player, Team, Data, Config) = (player, team, data, config);

        public bool Ok => Error == null;
        public UsherException? Error { get; }
        public string Player { get; } = "";
        public string? Team { get; }

        /// <summary>The JSON that the reservation had for the player.</summary>
        public string? Data { get; }

        /// <summary>The JSON of a hosted room.</summary>
        public string? Config { get; }
    }

    /// <summary>One socket of a player.</summary>
    public sealed class Connection : Admission
    {
        private readonly Room? room;

        internal Connection(UsherException error) : base(error) { }

        internal Connection(Room room, Admission a) : base(a.Player, a.Team, a.Data, a.Config) => this.room = room;

        /// <summary>Says that the socket has closed. It may be called again, and for a refusal.</summary>
        public void Leave() => room?.Leave(this);
    }

    public sealed partial class Room
    {
        /// <summary>How long a player waits for usher to hear of a new room.</summary>
        private const int PatienceMs = 10_000;

        /// <summary>
        /// Redeems a ticket, and lists its player until all of their connections have left. So the end of an old socket
        /// does not take the seat of a player who has connected again.
        /// </summary>
        public async Task<Connection> JoinAsync(string ticket)
        {
            var admission = await AdmitAsync(ticket).ConfigureAwait(false);
            lock (Server.Lock)
            {
                if (!admission.Ok || Ended)
                {
                    return new Connection(admission.Error ?? WhyClosed());
                }
                var connection = new Connection(this, admission);
                AddPlayer(admission.Player);
                Players[admission.Player].Connections.Add(connection);
                SetTeam(admission.Player, admission.Team);
                return connection;
            }
        }

        /// <summary>Only redeems a ticket. AddPlayer and RemovePlayer are then the game's to call.</summary>
        public async Task<Admission> AdmitAsync(string ticket)
        {
            // Until usher has taken this session, the name may stand for an earlier match, whose tickets it would accept.
            if (!answered.Task.IsCompleted && await Task.WhenAny(answered.Task, Task.Delay(PatienceMs)).ConfigureAwait(false) != answered.Task)
            {
                return new Admission(new UsherException(UsherException.Unavailable, $"usher has not heard of room {Name} yet"));
            }
            lock (Server.Lock)
            {
                if (Ended || Orders.Saved != null || Refusal != null)
                {
                    return new Admission(WhyClosed());
                }
                if (Server.Settings == null)
                {
                    return AdmitAlone(ticket ?? "");
                }
            }
            try
            {
                var body = Json.Object(("ticket", Json.Quote(ticket ?? "")));
                var reply = await Server.Settings.Transport.PostOnceAsync($"rooms/{Uri.EscapeDataString(Name)}/admit", body).ConfigureAwait(false);
                var player = string.IsNullOrEmpty(reply["player"].Text) ? throw UsherException.Foreign() : reply["player"].Text!;
                SetTeam(player, reply["team"].Text);
                return new Admission(player, reply["team"].Text, reply["data"].Raw, reply["config"].Raw);
            }
            catch (UsherException refusal)
            {
                return new Admission(refusal);
            }
        }

        internal void Leave(Connection connection)
        {
            lock (Server.Lock)
            {
                if (Players.TryGetValue(connection.Player, out var player) && player.Connections.Remove(connection) && player.Connections.Count == 0)
                {
                    RemovePlayer(connection.Player);
                }
            }
        }

        private UsherException WhyClosed() => Refusal ?? new UsherException(UsherException.RoomClosed, $"room {Name} has ended, or is suspended");

        private Admission AdmitAlone(string player) =>
            player.Length == 0 || player.Any(char.IsControl) ? new Admission(new UsherException("ticket_invalid", "without usher, a ticket is the player's name, and this is none"))
            : !Players.ContainsKey(player) && Players.Count >= Capacity ? new Admission(new UsherException("room_full", $"room {Name} is full"))
            : new Admission(player, null, null, Config);
    }
}
