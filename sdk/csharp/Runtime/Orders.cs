#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>What a room does about usher's commands, which repeat until a beat shows them done. It needs the server's lock.</summary>
    internal sealed class Orders
    {
        private readonly Room room;
        private bool closeTold, confirmDrain;
        // The drain that the game believes to be in force.
        private Drain? drainTold;

        public Orders(Room room) => this.room = room;

        /// <summary>It is made when a suspend begins, and is done when the game has saved.</summary>
        public Task? Saved { get; private set; }

        public Phase ReportedPhase => room.OwnPhase == Phase.Open && confirmDrain ? Phase.Draining : room.OwnPhase;

        private GameServerOptions Game => room.Server.Options;

        /// <summary>Takes all the commands that answered a report in a phase.</summary>
        public void Obey(Phase reported, List<Json> commands)
        {
            Json? Find(string action) => commands.Find(command => command["do"].Text == action);
            commands.ForEach(command => ObeyAtOnce(command));
            if (Find("suspend") != null && Saved == null && !closeTold)
            {
                Suspend();
            }
            // A close or a suspend makes any drain moot, so its absence says nothing.
            if (closeTold || Saved != null)
            {
                return;
            }
            var before = ReportedPhase;
            // usher would have repeated a drain that was still in force.
            var lapsed = reported == Phase.Open || (reported == Phase.SelfClosed && drainTold?.ClosesInMs != null);
            if (Find("drain") is Json drain)
            {
                TellOf(new Drain(drain["cause"].Text ?? "", drain["closes_in_ms"].Number));
            }
            else if (drainTold != null && (lapsed || Find("undrain") != null))
            {
                (drainTold, confirmDrain) = (null, false);
                Call(() => Game.OnUndrain?.Invoke(room));
            }
            else if (reported != Phase.Draining)
            {
                // The drain may be undone unseen. If the game reopens the room, usher says whether it holds.
                confirmDrain = false;
            }
            room.Change(() => ReportedPhase != before);
        }

        /// <summary>Reports whether it is a kick or a close. Only the reply to a beat can tell whether another still holds.</summary>
        public bool ObeyAtOnce(Json command)
        {
            switch (command["do"].Text)
            {
                case "kick":
                    Kick(command["player"].Text ?? "");
                    return true;
                case "close":
                    Close(command["reason"].Text ?? "");
                    return true;
                default:
                    return false;
            }
        }

        public void Close(string reason)
        {
            if (closeTold || Saved != null)
            {
                return;
            }
            closeTold = true;
            if (Game.OnClose == null)
            {
                room.End();
            }
            Call(() => Game.OnClose?.Invoke(room, reason));
        }

        private void Kick(string id)
        {
            if (!room.Players.TryGetValue(id, out var player) || player.Kicked)
            {
                return;
            }
            player.Kicked = true;
            Call(() => Game.OnKick?.Invoke(room, id));
            // To stop listing a player who is still connected would sell their seat twice.
            if (Game.OnKick == null)
            {
                room.Server.Callbacks.Tell(new UsherException(UsherException.Invalid, $"room {room.Name}: {Json.Quote(id)} was kicked, but stays connected; set OnKick"));
            }
        }

        private void TellOf(Drain drain)
        {
            var repeated = drainTold?.Cause == drain.Cause && drainTold.ClosesInMs.HasValue == drain.ClosesInMs.HasValue;
            (drainTold, confirmDrain) = (drain, true);
            if (!repeated)
            {
                Call(() => Game.OnDrain?.Invoke(room, drain));
            }
        }

        private void Suspend()
        {
            var saved = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
            Saved = saved.Task;
            room.Server.Callbacks.Add(async () =>
            {
                try
                {
                    await ((room.Ended ? null : Game.OnSuspend?.Invoke(room)) ?? Task.CompletedTask).ConfigureAwait(false);
                }
                catch (Exception thrown)
                {
                    room.Server.Callbacks.TellOfFailure(thrown);
                }
                room.Finish("suspended", null);
                saved.SetResult(true);
            });
        }

        /// <summary>Queues a callback, which is dropped if the room ends before its turn.</summary>
        private void Call(Action callback) => room.Server.Callbacks.Add(() =>
        {
            if (!room.Ended)
            {
                callback();
            }
        });
    }
}
