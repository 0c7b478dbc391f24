#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>Sends a server's beats, one at a time, and waits for its commands.</summary>
    internal sealed class Beats
    {
        private const int DefaultIntervalMs = 5000;
        // Changes that come together leave together, and a server that changes all the time beats at most so often.
        private const int DebounceMs = 10, LeastGapMs = 100;
        // It is below the time for which proxies let a request be idle.
        private const int HoldMs = 25_000;

        private readonly GameServer server;
        private readonly Settings settings;
        private readonly CancellationToken stop;
        private readonly Backlog backlog = new Backlog();
        private readonly HashSet<string> warned = new HashSet<string>();
        private readonly TaskCompletionSource<bool> closing = NewSignal();
        private TaskCompletionSource<bool> changed = NewSignal();
        private readonly Task running;
        private long seq;
        private int intervalMs = DefaultIntervalMs;
        private bool listening;
        private UsherException? failure;

        public Beats(GameServer server, Settings settings, CancellationToken stop)
        {
            (this.server, this.settings, this.stop) = (server, settings, stop);
            running = Task.Run(RunAsync, CancellationToken.None);
        }

        /// <summary>It needs the server's lock, as do Wake and AddEnd.</summary>
        public bool HasEnds => backlog.Ends.Count > 0;

        /// <summary>Asks for an early beat.</summary>
        public void Wake() => changed.TrySetResult(true);

        public void AddEnd(Report end)
        {
            if (backlog.Add(end) is Report lost)
            {
                server.Callbacks.Tell(new UsherException(UsherException.Unavailable,
                    $"32 MiB of results wait for usher, so the oldest are dropped, beginning with that of room {lost.Room.Name}"));
            }
        }

        /// <summary>Is done once usher has heard of every end, or never will.</summary>
        public Task CloseAsync()
        {
            closing.TrySetResult(true);
            return running;
        }

        private static TaskCompletionSource<bool> NewSignal() => new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);

        /// <summary>Returns after a time, or when one of some tasks is done, or the server is given up.</summary>
        private async Task PauseAsync(double ms, params Task[] others)
        {
            using var done = CancellationTokenSource.CreateLinkedTokenSource(stop);
            await Task.WhenAny(others.Append(Task.Delay((int)Math.Max(ms, 0), done.Token))).ConfigureAwait(false);
            done.Cancel();
        }

        private async Task RunAsync()
        {
            await PauseAsync(int.MaxValue, changed.Task, closing.Task).ConfigureAwait(false);
            await PauseAsync(DebounceMs).ConfigureAwait(false);
            for (var backoffMs = 0; !stop.IsCancellationRequested;)
            {
                var (began, wasClosing) = (Stopwatch.StartNew(), closing.Task.IsCompleted);
                var failed = await BeatAsync().ConfigureAwait(false);
                if (wasClosing && (failed == null || failed.IsShutOut || failed.IsMalformed))
                {
                    return;
                }
                backoffMs = failed == null || failed.IsMalformed ? 0 : Math.Min(Math.Max(2 * backoffMs, LeastGapMs), Math.Min(intervalMs, DefaultIntervalMs));
                // The jitter spreads servers that started together. It only shortens, so that no beat is late.
                var pause = ((backoffMs > 0 ? backoffMs : intervalMs) * (1 - (Transport.Chance() / 5))) - began.ElapsedMilliseconds;
                // A busy game does not hurry the retries.
                await PauseAsync(pause, wasClosing ? Array.Empty<Task>() : backoffMs > 0 ? new Task[] { closing.Task } : new Task[] { closing.Task, changed.Task }).ConfigureAwait(false);
                if (changed.Task.IsCompleted && !closing.Task.IsCompleted)
                {
                    await PauseAsync(Math.Max(DebounceMs, LeastGapMs - began.ElapsedMilliseconds)).ConfigureAwait(false);
                }
            }
        }

        private async Task<UsherException?> BeatAsync()
        {
            UsherException? failed = null;
            foreach (var part in Parts())
            {
                try
                {
                    TakeReply(part, await SendAsync(part).ConfigureAwait(false));
                }
                catch (UsherException refusal)
                {
                    // One room too large for any beat must not silence the others. After any other failure the
                    // rest wait, because a new session that overtook the end of the last would void its result.
                    failed = refusal;
                    if (!refusal.IsMalformed || part.Count == 0 || part[0].Phase == Phase.Ended)
                    {
                        break;
                    }
                }
            }
            if (failed != null && failed.Code != failure?.Code && !stop.IsCancellationRequested)
            {
                server.Callbacks.Tell(UsherException.Because("a beat failed, and will be tried again", failed));
            }
            lock (server.Lock)
            {
                foreach (var room in server.Rooms.Values.Where(_ => failed?.IsShutOut == true))
                {
                    room.Answer(failed);
                }
            }
            return failure = failed;
        }

        /// <summary>The ends that wait, oldest first, and then the live rooms.</summary>
        private List<List<Report>> Parts()
        {
            lock (server.Lock)
            {
                changed = changed.Task.IsCompleted ? NewSignal() : changed;
                var parts = Report.Split(backlog.Ends.Concat(server.Rooms.Values.Select(room => room.LiveReport())));
                // An empty beat says that the process takes commands, and its reply may open a room.
                if (parts.Count == 0 && server.Hosted && !server.Closed)
                {
                    parts.Add(new List<Report>());
                }
                return parts;
            }
        }

        private async Task<Json> SendAsync(List<Report> part)
        {
            var beat = Json.Object(("instance", Json.Quote(settings.Instance)), ("region", Json.Optional(settings.Region)),
                ("seq", Json.Whole(++seq)), ("rooms", Json.Array(part.Select(report => report.Text))));
            // A connection that hangs is given up in time for another try before the rooms are stale.
            var reply = await settings.Transport.CallAsync("heartbeat", beat, null, 5000 + (beat.Length / 128), stop).ConfigureAwait(false);
            intervalMs = reply["next_beat_ms"].Number is long next && next > 0 ? (int)Math.Min(next, int.MaxValue) : throw UsherException.Foreign();
            return reply;
        }

        private void TakeReply(List<Report> part, Json reply)
        {
            var commands = reply["commands"].Items.ToLookup(command => (command["room"].Text, command["session"].Text));
            var refusals = reply["errors"].Items.ToLookup(error => error["room"].Text, error => new UsherException(error["code"].Text ?? "", error["message"].Text ?? ""));
            lock (server.Lock)
            {
                foreach (var sent in part)
                {
                    var (room, refusal) = (sent.Room, refusals[sent.Room.Name].LastOrDefault());
                    var live = server.Rooms.GetValueOrDefault(room.Name);
                    if (sent.Phase == Phase.Ended)
                    {
                        backlog.Remove(sent);
                        // A refusal names no session. If the name has a live room again, it is told as that room's.
                        if (refusal != null && live == null)
                        {
                            server.Callbacks.Tell(UsherException.Because($"the end of room {room.Name} was refused", refusal));
                        }
                    }
                    else if (live == room)
                    {
                        TakeAnswer(sent, refusal, commands[(room.Name, room.Session)].ToList());
                    }
                }
                server.Hosting?.TakeOpenings(reply["commands"].Items, part);
            }
            foreach (var warning in reply["warnings"].Items.Select(item => item.Text ?? ""))
            {
                // Numbers are what differs when a warning comes again.
                if (warned.Count < 100 && warned.Add(Regex.Replace(warning, "[0-9]+", "")))
                {
                    server.Callbacks.Tell(new UsherException(UsherException.Invalid, "a beat was taken with a warning: " + warning));
                }
            }
        }

        private void TakeAnswer(Report sent, UsherException? refusal, List<Json> commands)
        {
            if (refusal == null)
            {
                sent.Room.Orders.Obey(sent.Phase, commands);
            }
            else if (refusal.Code != sent.Room.Refusal?.Code)
            {
                server.Callbacks.Tell(UsherException.Because($"room {sent.Room.Name} was refused", refusal));
            }
            sent.Room.Answer(refusal);
            if (!listening)
            {
                listening = true;
                _ = Task.Run(ListenAsync, CancellationToken.None);
            }
        }

        /// <summary>It outlasts every failure in silence, since the replies to beats carry the same commands.</summary>
        private async Task ListenAsync()
        {
            var path = $"instances/{Uri.EscapeDataString(settings.Instance)}/commands?wait_ms={Json.Whole(HoldMs)}";
            var after = "";
            for (var backoffMs = 1000; !stop.IsCancellationRequested;)
            {
                var asked = Stopwatch.StartNew();
                try
                {
                    var reply = await settings.Transport.CallAsync(path + after, null, null, HoldMs + 10_000, stop).ConfigureAwait(false);
                    reply["commands"].Items.ForEach(TakeCommand);
                    (after, backoffMs) = (reply["cursor"].Text is string cursor ? "&after=" + Uri.EscapeDataString(cursor) : "", 1000);
                    // A front end that is stopping answers at once.
                    await PauseAsync(reply["commands"].Items.Count == 0 ? 1000 - asked.ElapsedMilliseconds : 0).ConfigureAwait(false);
                }
                catch (UsherException)
                {
                    await PauseAsync(backoffMs * (0.5 + Transport.Chance())).ConfigureAwait(false);
                    backoffMs = Math.Min(2 * backoffMs, 30_000);
                }
            }
        }

        private void TakeCommand(Json command)
        {
            lock (server.Lock)
            {
                var room = server.Rooms.GetValueOrDefault(command["room"].Text ?? "");
                if (room != null && room.Session == command["session"].Text && !room.Orders.ObeyAtOnce(command))
                {
                    Wake();
                }
            }
        }
    }
}
