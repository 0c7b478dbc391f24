#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>One match. Any thread may use it, no method throws, and once it has ended or been suspended, changes do nothing.</summary>
    public sealed partial class Room
    {
        private static readonly string[] PhaseNames = { "open", "draining", "self_closed", "closing", "ended" };

        private readonly TaskCompletionSource<bool> answered = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
        private readonly Dictionary<string, string> teamOf = new Dictionary<string, string>();
        private readonly string? connect;
        // Both are replaced and never changed.
        private Dictionary<string, Team> teams;
        private Dictionary<string, string> attributes;
        private int capacity;
        private bool isPrivate;
        private string? studioState;
        private Phase phase;
        private Report? report;

        internal Room(GameServer server, RoomOptions options, string session, string? config)
        {
            (Server, Name, Session, Config, Orders) = (server, options.Name ?? "", session, config, new Orders(this));
            (capacity, isPrivate, studioState) = (options.Capacity, options.Private, options.StudioState);
            (teams, attributes) = (Copy(options.Teams), Copy(options.Attributes));
            connect = options.Connect == null ? server.Settings?.Connect : Settings.Encode(options.Connect);
        }

        public string Name { get; }

        /// <summary>Tells this match from others of the same name, as its events carry it.</summary>
        public string Session { get; }

        /// <summary>A hosted room's JSON as it is now, or null: a matchmaker may replace it during the match.</summary>
        public string? Config { get; private set; }
        public int Capacity => teams.Count == 0 ? capacity : teams.Values.Aggregate(0, (sum, team) => team.Spectators ? sum : sum + team.Capacity);
        public IReadOnlyDictionary<string, string> Attributes => attributes;
        public IReadOnlyDictionary<string, Team> Teams => teams;

        // The server's lock guards these.
        internal GameServer Server { get; }
        internal Orders Orders { get; }
        internal SortedDictionary<string, Listed> Players { get; } = new SortedDictionary<string, Listed>(StringComparer.Ordinal);
        internal TaskCompletionSource<bool> Opened { get; } = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
        internal Phase OwnPhase => phase;
        internal bool Ended { get; set; }
        internal long Number { get; set; }

        /// <summary>Why usher did not take the last report.</summary>
        internal UsherException? Refusal { get; private set; }

        /// <summary>A hosted room as usher last told of it, and whether the rooms file has had it.</summary>
        internal RoomOptions? Given { get; set; }
        internal bool WasListed { get; set; }

        public void AddPlayer(string player) => Change(() => player != null && Players.TryAdd(player, new Listed()));

        /// <summary>Stops listing a player, whatever connections they have.</summary>
        public void RemovePlayer(string player) => Change(() => player != null && teamOf.Remove(player) | Players.Remove(player));

        /// <summary>Returns the team that a player was admitted to or put on.</summary>
        public string? Team(string player)
        {
            lock (Server.Lock)
            {
                return teamOf.GetValueOrDefault(player ?? "");
            }
        }

        /// <summary>Moves a player to a team, also one that is full.</summary>
        public void SetTeam(string player, string? team) => Change(() =>
        {
            if (player == null || team == null || Team(player) == team)
            {
                return false;
            }
            teamOf[player] = team;
            return Players.ContainsKey(player);
        });

        /// <summary>Lowering it evicts nobody. In a room with teams, use SetTeams.</summary>
        public void SetCapacity(int seats) => Change(() => Replace(ref capacity, seats));

        public void SetPrivate(bool value) => Change(() => Replace(ref isPrivate, value));

        public void SetStudioState(string? state) => Change(() => Replace(ref studioState, state));

        public void SetTeams(IReadOnlyDictionary<string, Team> values) => Change(() =>
        {
            var before = TeamsJson();
            teams = Copy(values);
            return TeamsJson() != before;
        });

        /// <summary>A hosted room keeps the attributes that it was made with, unless these give them another value.</summary>
        public void SetAttributes(IReadOnlyDictionary<string, string> values) => Change(() =>
        {
            var before = Encode(attributes);
            attributes = Copy(values);
            return Encode(attributes) != before;
        });

        public void SetPhase(Phase value)
        {
            if (value == Phase.Ended)
            {
                End();
            }
            Change(() => value >= Phase.Open && value < Phase.Ended && Replace(ref phase, value));
        }

        /// <summary>Ends the match. The result, which is JSON, goes out in the room's last event, after an outage too.</summary>
        public void End(string? result = null)
        {
            try
            {
                result = Report.CheckResult(result);
            }
            catch (FormatException cause)
            {
                Server.Callbacks.Tell(UsherException.Because($"room {Name} ended without its result", cause));
                result = null;
            }
            Finish("ended", result);
        }

        /// <summary>Lets go of the room, and queues its last report.</summary>
        internal void Finish(string lastPhase, string? result) => Change(() =>
        {
            Ended = true;
            answered.TrySetResult(true);
            Server.Forget(this);
            Server.Beats?.AddEnd(new Report(this, Phase.Ended, Json.Object(
                ("name", Json.Quote(Name)), ("session", Json.Quote(Session)), ("phase", Json.Quote(lastPhase)), ("capacity", Json.Whole(Capacity)), ("result", result))));
            return true;
        });

        /// <summary>Applies an edit that says whether it made a difference, so that a game may set the same value on every tick.</summary>
        internal void Change(Func<bool> edit)
        {
            lock (Server.Lock)
            {
                if (!Ended && edit())
                {
                    report = null;
                    Server.Beats?.Wake();
                }
            }
        }

        // What follows needs the server's lock.

        internal void Answer(UsherException? refusal)
        {
            Refusal = refusal;
            answered.TrySetResult(true);
        }

        /// <summary>Follows a matchmaker's change of the room, but leaves what the game has changed itself.</summary>
        internal void TakeUpdate(RoomOptions given, string? config)
        {
            SetCapacity(capacity == Given!.Capacity ? given.Capacity : capacity);
            SetPrivate(isPrivate == Given.Private ? given.Private : isPrivate);
            SetAttributes(Encode(attributes) == Encode(Given.Attributes) ? given.Attributes : attributes);
            (Given, Config) = (given, config);
        }

        /// <summary>It is sorted, because usher knows an unchanged report by its bytes.</summary>
        internal Report LiveReport() => report ??= new Report(this, Orders.ReportedPhase, Json.Object(
            ("name", Json.Quote(Name)), ("session", Json.Quote(Session)), ("capacity", Json.Whole(Capacity)),
            ("players", Json.Array(Players.Keys.Select(Json.Quote))), ("phase", Json.Quote(PhaseNames[(int)Orders.ReportedPhase])),
            ("private", isPrivate ? "true" : null), ("studio_state", Json.Optional(studioState)),
            ("attributes", Encode(attributes)), ("connect", connect), ("teams", TeamsJson())));

        private static bool Replace<T>(ref T field, T value)
        {
            var differs = !EqualityComparer<T>.Default.Equals(field, value);
            field = value;
            return differs;
        }

        private static Dictionary<string, T> Copy<T>(IEnumerable<KeyValuePair<string, T>>? pairs) =>
            pairs?.Where(pair => pair.Value != null).ToDictionary(pair => pair.Key, pair => pair.Value) ?? new Dictionary<string, T>();

        private static string? Encode<T>(Dictionary<string, T> pairs, Func<string, T, string> value) => pairs.Count == 0 ? null :
            Json.Object(pairs.OrderBy(pair => pair.Key, StringComparer.Ordinal).Select(pair => (pair.Key, (string?)value(pair.Key, pair.Value))).ToArray());

        private static string? Encode(Dictionary<string, string> pairs) => Encode(pairs, (_, text) => Json.Quote(text));

        private string? TeamsJson() => Encode(teams, (name, team) => Json.Object(
            ("capacity", Json.Whole(team.Capacity)), ("spectators", team.Spectators ? "true" : null),
            ("players", Json.Array(Players.Keys.Where(player => Team(player) == name).Select(Json.Quote)))));

        /// <summary>A player who is connected.</summary>
        internal sealed class Listed
        {
            public HashSet<Connection> Connections { get; } = new HashSet<Connection>();

            /// <summary>The game has been told to kick them.</summary>
            public bool Kicked { get; set; }
        }
    }
}
