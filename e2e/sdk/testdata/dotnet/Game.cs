// The game of e2e/sdk, in C#. Like an engine, it has one thread, and fails if it is called on another.
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using Usher;

var (loop, mainThread) = (new GameLoop(), Environment.CurrentManagedThreadId);
SynchronizationContext.SetSynchronizationContext(loop);
var sockets = new Dictionary<TcpClient, string>();

GameServer usher = null!;
usher = new GameServer(new GameServerOptions
{
    OnOpen = room => Done($"open {room.Name} {room.Config}"),
    OnSuspend = async room =>
    {
        await Task.Delay(100);
        Done($"saved {room.Name}");
    },
    OnDrain = (_, drain) => Done($"drain {drain.Cause}"),
    OnUndrain = _ => Done("undrain"),
    OnError = error => Done($"error {error.Message} {error.Code}"),
    OnClose = (room, reason) =>
    {
        End(room, "\"closed\"");
        Done($"close {reason}");
    },
    OnKick = (_, player) =>
    {
        sockets.Where(socket => socket.Value == player).ToList().ForEach(socket => socket.Key.Client.Shutdown(SocketShutdown.Both));
        Done($"kick {player}");
    },
});
NextMatch();

var listener = new TcpListener(IPEndPoint.Parse("127.0.0.1:" + Environment.GetEnvironmentVariable("PORT")));
listener.Start();
Console.WriteLine($"listening {listener.LocalEndpoint}");
Task<bool>? closing = null;
using var signal = PosixSignalRegistration.Create(PosixSignal.SIGTERM, received =>
{
    received.Cancel = true;
    loop.Post(_ => closing = usher.CloseAsync(), null);
});
for (; closing?.IsCompleted != true; Thread.Sleep(5))
{
    loop.Poll();
    if (listener.Pending())
    {
        Play(listener.AcceptTcpClient());
    }
}
Console.WriteLine(closing.Result ? "closed true" : "closed false");

void Done(string line)
{
    if (Environment.CurrentManagedThreadId != mainThread)
    {
        Environment.FailFast("off the main thread: " + line);
    }
    Console.WriteLine(line);
    if (Environment.GetEnvironmentVariable("FAIL") != null)
    {
        throw new InvalidOperationException("the game has a bug");
    }
}

void NextMatch()
{
    if (!usher.Hosted)
    {
        usher.AddRoom(new RoomOptions { Name = "match", Teams = { ["red"] = new Team(2), ["blue"] = new Team(2) } });
    }
}

void End(Room room, string result)
{
    room.End(result);
    NextMatch();
}

async void Play(TcpClient socket)
{
    using var lines = new StreamReader(socket.GetStream());
    var answers = new StreamWriter(socket.GetStream()) { AutoFlush = true };
    var ticket = (await lines.ReadLineAsync())?["join ".Length..] ?? "";
    var room = await usher.RoomAsync();
    var player = room == null ? null : await room.JoinAsync(ticket);
    if (room == null || player?.Ok != true)
    {
        answers.WriteLine($"refused {player?.Error?.Code ?? "room_not_found"}");
        return;
    }
    sockets[socket] = player.Player;
    answers.WriteLine($"welcome {player.Player} {player.Team} {player.Data}");
    while (await lines.ReadLineAsync() is string line)
    {
        switch (line.Split(' ', 3))
        {
            case ["set", var key, var value]:
                room.SetAttributes(new Dictionary<string, string> { [key] = value });
                break;
            case ["phase", var name]:
                room.SetPhase(name == "open" ? Phase.Open : Phase.SelfClosed);
                break;
            case ["config"]:
                answers.WriteLine($"config {room.Config}");
                break;
            case ["end", ..]:
                End(room, line["end ".Length..]);
                break;
        }
    }
    sockets.Remove(socket);
    player.Leave();
    Console.WriteLine($"left {player.Player}");
}
