#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Usher
{
    /// <summary>Runs the game's code in order, away from the server's lock, and catches what it throws.</summary>
    internal sealed class Callbacks
    {
        private readonly Queue<Action> waiting = new Queue<Action>();
        private readonly SynchronizationContext context;
        private readonly Action<UsherException> onError;

        public Callbacks(GameServerOptions options)
        {
            // A plain context posts to the thread pool.
            context = options.Context ?? SynchronizationContext.Current ?? new SynchronizationContext();
            onError = options.OnError ?? (error => Console.Error.WriteLine("usher: " + error.Message));
        }

        public void Add(Action callback)
        {
            lock (waiting)
            {
                waiting.Enqueue(callback);
                if (waiting.Count == 1)
                {
                    context.Post(_ => Run(), null);
                }
            }
        }

        public void Tell(UsherException error) => Add(() =>
        {
            try
            {
                onError(error);
            }
            catch (Exception thrown)
            {
                Console.Error.WriteLine("usher: OnError failed: " + thrown);
            }
        });

        public void TellOfFailure(Exception thrown) => Tell(UsherException.Because("a callback failed", thrown));

        // A callback stays in the queue while it runs, so that no second run begins.
        private void Run()
        {
            for (var more = true; more;)
            {
                Action next;
                lock (waiting)
                {
                    next = waiting.Peek();
                }
                try
                {
                    next();
                }
                catch (Exception thrown)
                {
                    TellOfFailure(thrown);
                }
                lock (waiting)
                {
                    waiting.Dequeue();
                    more = waiting.Count > 0;
                }
            }
        }
    }
}
