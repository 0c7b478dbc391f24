#nullable enable
using System;
using System.Net;
using System.Net.Http;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Usher
{
    /// <summary>Makes HTTP calls to one fleet. Every failure is an <see cref="UsherException"/>.</summary>
    internal sealed class Transport
    {
        private const int Attempts = 4, FirstBackoffMs = 200, TimeoutMs = 10_000;
        private static readonly HttpClient Http = new HttpClient(new HttpClientHandler { AllowAutoRedirect = false }) { Timeout = Timeout.InfiniteTimeSpan };
        private static readonly Random Random = new Random();
        private readonly string fleetUrl, key;

        public Transport(string url, string key, string env, string fleet)
        {
            // Neither is quoted, since each may hold a secret.
            if (!Regex.IsMatch(url, "^(?i:https?)://[^@?#]+$") || !Uri.TryCreate(url, UriKind.Absolute, out var address))
            {
                throw new FormatException("the URL must be http[s]://HOST[:PORT][/PATH]");
            }
            this.key = Regex.IsMatch(key.Trim(), "[^ -~]") ? throw new FormatException("the key holds a character that no key has") : key.Trim();
            fleetUrl = $"{url.TrimEnd('/')}/v1/envs/{Uri.EscapeDataString(env)}/fleets/{Uri.EscapeDataString(fleet)}/";
            // Unity's Mono allows two connections to a host, and the wait for commands takes one.
            ServicePointManager.FindServicePoint(address).ConnectionLimit = 64;
        }

        /// <summary>Returns a number from 0 to 1.</summary>
        public static double Chance()
        {
            lock (Random)
            {
                return Random.NextDouble();
            }
        }

        /// <summary>Posts until there is an answer, a few times, under one idempotency key.</summary>
        public async Task<Json> PostOnceAsync(string path, string body)
        {
            var idempotencyKey = Guid.NewGuid().ToString("N");
            for (var attempt = 1; ; attempt++)
            {
                try
                {
                    return await CallAsync(path, body, idempotencyKey, TimeoutMs, CancellationToken.None).ConfigureAwait(false);
                }
                catch (UsherException failure) when (failure.IsTransient && attempt < Attempts)
                {
                    await Task.Delay((int)((FirstBackoffMs << (attempt - 1)) * (1 + Chance()) / 2)).ConfigureAwait(false);
                }
            }
        }

        /// <summary>Makes one attempt: a POST, or with no body a GET.</summary>
        public async Task<Json> CallAsync(string path, string? body, string? idempotencyKey, int timeoutMs, CancellationToken stop)
        {
            try
            {
                using var limit = CancellationTokenSource.CreateLinkedTokenSource(stop);
                limit.CancelAfter(timeoutMs);
                using var request = new HttpRequestMessage(body == null ? HttpMethod.Get : HttpMethod.Post, fleetUrl + path);
                request.Content = body == null ? null : new StringContent(body, Encoding.UTF8, "application/json");
                request.Headers.ExpectContinue = false;
                request.Headers.TryAddWithoutValidation("Authorization", "Bearer " + key);
                if (idempotencyKey != null)
                {
                    request.Headers.Add("Idempotency-Key", idempotencyKey);
                }
                using var response = await Http.SendAsync(request, limit.Token).ConfigureAwait(false);
                var text = Encoding.UTF8.GetString(await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
                return response.IsSuccessStatusCode ? Json.Parse(text) : throw Refusal((int)response.StatusCode, text);
            }
            catch (Exception cause) when (!(cause is UsherException))
            {
                var why = cause is OperationCanceledException ? "it took too long" : cause.GetBaseException().Message;
                throw new UsherException(UsherException.Unavailable, "usher did not answer: " + why, cause);
            }
        }

        private static UsherException Refusal(int status, string text)
        {
            try
            {
                var refusal = Json.Parse(text);
                if (refusal["code"].Text is string known)
                {
                    return new UsherException(known, refusal["message"].Text ?? known);
                }
            }
            catch (FormatException)
            {
                // It is a proxy's.
            }
            var code = status >= 500 || status == 408 ? UsherException.Unavailable : status == 429 ? "rate_limited" : status == 413 ? "too_large" : UsherException.Invalid;
            return new UsherException(code, $"the answer {Json.Whole(status)} is not usher's; check the URL and any proxy");
        }
    }
}
