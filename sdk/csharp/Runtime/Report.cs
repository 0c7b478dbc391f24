#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Usher
{
    /// <summary>A room at one moment. It never changes, so it is sent without a lock.</summary>
    internal sealed class Report
    {
        private const int MostRooms = 1000, MostBytes = (4 << 20) - (4 << 10), MostResultBytes = 40 << 10, MostResultNesting = 29;

        public Report(Room room, Phase phase, string json) => (Room, Phase, Text, Bytes) = (room, phase, json, Encoding.UTF8.GetByteCount(json) + 1);

        public Room Room { get; }

        /// <summary>It is Ended for a room's last report, also one that suspends it.</summary>
        public Phase Phase { get; }
        public string Text { get; }
        public int Bytes { get; }

        /// <summary>Returns the reports, in order, in as few beats as hold them.</summary>
        public static List<List<Report>> Split(IEnumerable<Report> reports)
        {
            var (parts, bytes) = (new List<List<Report>>(), 0);
            foreach (var report in reports)
            {
                bytes += report.Bytes;
                if (parts.Count == 0 || parts[^1].Count == MostRooms || bytes > MostBytes)
                {
                    parts.Add(new List<Report>());
                    bytes = report.Bytes;
                }
                parts[^1].Add(report);
            }
            return parts;
        }

        /// <summary>Throws why usher would refuse the end of a room with this result.</summary>
        public static string? CheckResult(string? json)
        {
            var result = Json.Parse(json ?? "null");
            var bytes = Encoding.UTF8.GetByteCount(result.Raw ?? "");
            return bytes > MostResultBytes ? throw new FormatException($"it takes {Json.Whole(bytes)} bytes, and the limit is {Json.Whole(MostResultBytes)}")
                : result.Nesting > MostResultNesting ? throw new FormatException($"it is nested deeper than {Json.Whole(MostResultNesting)} levels")
                : result.Raw;
        }
    }

    /// <summary>The ends and suspends that usher has not heard of, oldest first.</summary>
    internal sealed class Backlog
    {
        private const int MostBytes = 32 << 20;
        private int bytes;
        private bool overflowed;

        public Queue<Report> Ends { get; } = new Queue<Report>();

        /// <summary>Makes room by dropping the oldest. Returns the first that an outage costs.</summary>
        public Report? Add(Report end)
        {
            Report? firstLost = null;
            Ends.Enqueue(end);
            for (bytes += end.Bytes; bytes > MostBytes; bytes -= Ends.Dequeue().Bytes)
            {
                (firstLost, overflowed) = (overflowed ? firstLost : Ends.Peek(), true);
            }
            return firstLost;
        }

        /// <summary>Ends are sent in order, so this is the oldest unless it was dropped meanwhile.</summary>
        public void Remove(Report end)
        {
            overflowed = false;
            if (Ends.TryPeek(out var oldest) && oldest == end)
            {
                bytes -= Ends.Dequeue().Bytes;
            }
        }
    }
}
