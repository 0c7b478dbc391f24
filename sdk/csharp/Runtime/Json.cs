#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Usher
{
    /// <summary>A JSON value. The platform has no parser, and those of the engines work by reflection.</summary>
    internal sealed class Json
    {
        private const int DeepestNesting = 64;
        private static readonly Json Missing = new Json();
        private static readonly Regex Literal = new Regex(@"\G(true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?)");

        /// <summary>The value as it was written, or null if it is missing or null.</summary>
        public string? Raw { get; private set; }
        public string? Text { get; private set; }
        public List<Json> Items { get; } = new List<Json>();
        public Dictionary<string, Json> Fields { get; } = new Dictionary<string, Json>();
        public int Nesting { get; private set; }
        public bool IsTrue => Raw == "true";
        public long? Number => long.TryParse(Raw, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out var n) ? n : (long?)null;

        public Json this[string name] => Fields.TryGetValue(name, out var field) ? field : Missing;

        /// <exception cref="FormatException">It is not JSON.</exception>
        public static Json Parse(string text)
        {
            var at = text.StartsWith('\uFEFF') ? 1 : 0;
            var value = Read(text, ref at, 0);
            return Next(text, ref at) == '\0' && at == text.Length ? value : throw Broken(at);
        }

        public static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (var c in text)
            {
                if (c < ' ' || c == '"' || c == '\\')
                {
                    quoted.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    quoted.Append(c);
                }
            }
            return quoted.Append('"').ToString();
        }

        public static string? Optional(string? text) => string.IsNullOrEmpty(text) ? null : Quote(text!);

        public static string Whole(long number) => number.ToString(CultureInfo.InvariantCulture);

        public static string Array(IEnumerable<string> items) => "[" + string.Join(",", items) + "]";

        /// <summary>Takes names and the JSON of their values, and leaves out those that have none.</summary>
        public static string Object(params (string Name, string? Value)[] fields) =>
            "{" + string.Join(",", fields.Where(f => f.Value != null).Select(f => Quote(f.Name) + ":" + f.Value)) + "}";

        private static FormatException Broken(int at) => new FormatException($"it is not JSON, from character {Whole(at + 1)}");

        private static char Next(string text, ref int at)
        {
            while (at < text.Length && " \t\r\n".Contains(text[at]))
            {
                at++;
            }
            return at < text.Length ? text[at] : '\0';
        }

        private static bool Take(string text, ref int at, char wanted)
        {
            var found = Next(text, ref at) == wanted;
            at += found ? 1 : 0;
            return found;
        }

        private static Json Read(string text, ref int at, int depth)
        {
            var first = Next(text, ref at);
            var (value, start) = (new Json(), at);
            if (first == '"')
            {
                value.Text = ReadString(text, ref at);
            }
            else if ((first == '{' || first == '[') && depth < DeepestNesting)
            {
                at++;
                value.ReadMembers(text, ref at, first == '{' ? '}' : ']', depth);
            }
            else
            {
                var literal = Literal.Match(text, at);
                at += literal.Success ? literal.Length : throw Broken(at);
            }
            value.Raw = first == 'n' ? null : text[start..at];
            return value;
        }

        private void ReadMembers(string text, ref int at, char last, int depth)
        {
            Nesting = 1;
            if (Take(text, ref at, last))
            {
                return;
            }
            do
            {
                var name = last == '}' ? ReadString(text, ref at) : null;
                var member = name == null || Take(text, ref at, ':') ? Read(text, ref at, depth + 1) : throw Broken(at);
                Nesting = Math.Max(Nesting, member.Nesting + 1);
                if (name == null)
                {
                    Items.Add(member);
                }
                else
                {
                    Fields[name] = member;
                }
            }
            while (Take(text, ref at, ','));
            if (!Take(text, ref at, last))
            {
                throw Broken(at);
            }
        }

        private static string ReadString(string text, ref int at)
        {
            const string Escapes = "\"\\/bfnrt", Escaped = "\"\\/\b\f\n\r\t";
            var read = Take(text, ref at, '"') ? new StringBuilder() : throw Broken(at);
            while (at < text.Length && text[at] >= ' ')
            {
                var c = text[at++];
                if (c == '"')
                {
                    return read.ToString();
                }
                if (c != '\\')
                {
                    read.Append(c);
                }
                else if (at < text.Length && Escapes.Contains(text[at]))
                {
                    read.Append(Escaped[Escapes.IndexOf(text[at++])]);
                }
                else if (at + 4 < text.Length && text[at] == 'u' &&
                    ushort.TryParse(text.AsSpan(at + 1, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out var code))
                {
                    read.Append((char)code);
                    at += 5;
                }
                else
                {
                    break;
                }
            }
            throw Broken(at);
        }
    }
}
