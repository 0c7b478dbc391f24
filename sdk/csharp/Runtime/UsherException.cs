#nullable enable
using System;

namespace Usher
{
    /// <summary>What went wrong. The SDK hands these to the game, and throws none.</summary>
    public sealed class UsherException : Exception
    {
        internal const string Unavailable = "unavailable", Invalid = "invalid_request", RoomClosed = "room_closed";

        internal UsherException(string code, string message, Exception? cause = null) : base(message, cause) => Code = code;

        /// <summary>One of the API's codes, such as ticket_used. With unavailable, no answer came.</summary>
        public string Code { get; }

        internal bool IsTransient => Code == Unavailable || Code == "rate_limited";
        internal bool IsMalformed => Code == Invalid || Code == "too_large";
        internal bool IsShutOut => Code == "unauthorized" || Code == "forbidden";

        internal static UsherException Foreign() => new UsherException(Unavailable, "the answer is not usher's; check the URL and any proxy");

        /// <summary>Says what failed, and keeps the code of its cause.</summary>
        internal static UsherException Because(string what, Exception cause) =>
            new UsherException((cause as UsherException)?.Code ?? Invalid, what + ": " + cause.Message, cause);
    }
}
