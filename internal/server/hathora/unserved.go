package hathora

import "strings"

// unserved lists the operations that answer 501, with what to use instead.
var unserved = []struct {
	prefix, instead string
	access          access
	operations      string
}{
	{"/processes/v1/{appId}", "processesV3", backends, "GET /list/running, GET /list/stopped"},
	{"/lobby/v1/{appId}", "lobbiesV3", anyone, "POST /create/private, POST /create/public, GET /list"},
	{"/auth/v1/{appId}", "authV1.loginAnonymous or loginNickname; or check the Google token in your backend, and sign a player token with the app's secret",
		anyone, "POST /login/google"},
	{"/metrics/v1/{appId}", "processesV3.getProcessMetrics", backends, "GET /process/{id}"},
	{"/deployments/v1/{appId}", "deploymentsV3", backends, oldDeployments},
	{"/deployments/v2/{appId}", "deploymentsV3", backends, oldDeployments},
	{"/builds/v1/{appId}", "buildsV3", backends, oldBuilds},
	{"/builds/v2/{appId}", "buildsV3", backends, oldBuilds + ", POST /createWithUploadUrl, POST /createWithMultipartUploads"},
	{"/apps/v1", "appsV2", backends, "POST /create, POST /update/{id}, GET /info/{id}, GET /list, DELETE /delete/{id}"},
	{"/tokens/v1/orgs", "usher keys, or /v1/keys", backends, "POST /{id}/create, POST /{id}/tokens/{token}/revoke, GET /{id}"},
	{"/billing/v1", "your own hosting provider's bills; usher machines shows what is in use", backends,
		"GET /balance, GET /invoices, GET /paymentmethod, GET /upcoming/items, GET /upcoming/total, POST /customerportalurl"},
	{"/orgs/v1", "a key for each person, from usher keys or /v1/keys", backends,
		"GET , GET /{id}/members, GET /{id}/invites/pending, GET /metadata/usageLimits, PUT /{id}/invites, POST /{id}/invites, " +
			"POST /{id}/invites/accept, POST /{id}/invites/reject, POST /{id}/invites/rescind"},
	{"/management/v1", "a key from usher keys or /v1/keys, which needs no e-mail address", backends, "POST /sendverificationemail"},
	{"/fleets/v1", machinesInstead, backends, fleetOperations},
	{"/fleets/v2", machinesInstead, backends, fleetOperations + ", GET /nodeShapes, PUT /fleets/{id}/regions/{region}/v2"},
	{"/nodes/v1", machinesInstead, backends, "GET /{id}, GET /fleet/{id}/listProvisioned"},
}

const (
	oldDeployments  = "POST /create/{id}, GET /info/{id}, GET /list, GET /latest"
	oldBuilds       = "POST /create, POST /run/{id}, GET /info/{id}, GET /list, DELETE /delete/{id}"
	machinesInstead = "usher agent on your own machines, and usher machines or /v1/machines to see them"
	fleetOperations = "GET /fleets, GET /fleets/{id}, GET /fleets/{id}/metrics, GET /fleets/{id}/regions/{region}, " +
		"GET /fleets/{id}/regions/{region}/metrics, POST /fleets, POST /fleets/{id}, PUT /fleets/{id}/regions/{region}"
)

// unservedRoutes answer the same to anyone, and for any app.
func unservedRoutes() (all []route) {
	for _, group := range unserved {
		refuse := refusal(errNotServed.Errorf("usher does not serve this operation; use %s", group.instead))
		for operation := range strings.SplitSeq(group.operations, ", ") {
			method, path, _ := strings.Cut(operation, " ")
			all = append(all, route{method, strings.Replace(group.prefix, "{appId}", "{any}", 1) + path, group.access, 0, refuse})
		}
	}
	return all
}

func refusal(err error) handler {
	return func(*API, *request) (any, error) { return nil, err }
}
