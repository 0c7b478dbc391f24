package httpio

import "github.com/valyala/fasthttp"

// CORSMethod returns the request's method, or for a preflight the one that it asks about.
func CORSMethod(ctx *fasthttp.RequestCtx) (method []byte, preflight bool) {
	if asked := ctx.Request.Header.Peek("Access-Control-Request-Method"); ctx.IsOptions() && len(asked) > 0 {
		return asked, true
	}
	return ctx.Method(), false
}

// AllowAnyOrigin opens a route to pages on any origin. No such route reads a cookie, so a page can do
// only what its own token allows.
func AllowAnyOrigin(ctx *fasthttp.RequestCtx, method string, preflight bool) {
	header := &ctx.Response.Header
	header.Set("Access-Control-Allow-Origin", "*")
	if !preflight {
		header.Set("Access-Control-Expose-Headers", "Retry-After")
		return
	}
	header.Set("Access-Control-Allow-Methods", method)
	// The star does not cover Authorization. Engines and SDKs add headers of their own.
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, *")
	header.Set("Access-Control-Max-Age", "7200")
	ctx.SetStatusCode(fasthttp.StatusNoContent)
}
