#nullable enable
using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Usher
{
    /// <summary>Keeps callbacks, and what follows an await, until the game's own loop calls <see cref="Poll"/>.</summary>
    public sealed class GameLoop : SynchronizationContext
    {
        private readonly ConcurrentQueue<Action> waiting = new ConcurrentQueue<Action>();

        public override void Post(SendOrPostCallback d, object? state) => waiting.Enqueue(() => d(state));

        public override SynchronizationContext CreateCopy() => this;

        /// <summary>Runs what is waiting. Call it on every tick.</summary>
        public void Poll()
        {
            for (var count = waiting.Count; count > 0 && waiting.TryDequeue(out var next); count--)
            {
                next();
            }
        }
    }
}
