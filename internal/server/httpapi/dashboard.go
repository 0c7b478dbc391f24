package httpapi

import (
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/dashboard"
)

const dashboardPath = "/ui/"

// serveDashboard answers a request for one of the dashboard's files, and reports whether it was one.
// They hold no data, so they need no key.
func serveDashboard(ctx *fasthttp.RequestCtx, path string) bool {
	if !ctx.IsGet() && !ctx.IsHead() {
		return false
	}
	header := &ctx.Response.Header
	if path == "/" || path+"/" == dashboardPath {
		// A relative link also works behind a proxy that adds a prefix.
		header.Set("Location", dashboardPath[1:])
		ctx.SetStatusCode(http.StatusFound)
		return true
	}
	name, isBelow := strings.CutPrefix(path, dashboardPath)
	file, exists := dashboard.Find(name)
	if !isBelow || !exists {
		return false
	}
	header.Set("Content-Security-Policy", dashboard.Policy())
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", file.ETag)
	if string(ctx.Request.Header.Peek("If-None-Match")) == file.ETag {
		ctx.SetStatusCode(http.StatusNotModified)
		return true
	}
	ctx.SetContentType(file.ContentType)
	ctx.Response.SetBodyRaw(file.Body)
	return true
}
