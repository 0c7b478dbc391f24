package server

import "testing"

func TestEmptyFilterNeverWidensADrain(t *testing.T) {
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	for body, field := range map[string]string{
		`{"instance":""}`: "instance", `{"instance":null}`: "instance", `{"instance":" \t"}`: "instance",
		`{"region":""}`: "region", `{"version":0}`: "version", `{"version":"0.0"}`: "version", `null`: "body",
		`{"instance":"","region":"","version":0}`: "instance", `{"region":"eu","instance":""}`: "instance",
	} {
		f.do("POST "+fleet+"/drain", body).is(400, field+": is empty", "leave it out to mean all")
	}
	f.do("GET "+fleet, "").is(200, `"drains":[]`)

	f.do("POST "+fleet+"/drain", `{"region":" ","instance":"pod","version":0}`)
	for query, field := range map[string]string{
		"instance=": "instance", "instance": "instance", "instance=%20": "instance", "region=": "region", "version=0": "version",
		"instance=&region=eu": "instance",
	} {
		f.do("DELETE "+fleet+"/drain?"+query, "").is(400, field+": is empty")
	}
	f.do("DELETE "+fleet+"/drain?instance=other", `{"instance":"pod"}`).is(400, "instance: has one value in the query and another in the body")
	f.do("GET "+fleet, "").is(200, `"drains":[{"instance":"pod"}]`)
	f.do("DELETE "+fleet+"/drain?instance=pod&region=&version=0", "")
	f.do("GET "+fleet, "").is(200, `"drains":[]`)
}

func TestEmptyScopeNeverWidensAKey(t *testing.T) {
	f := startFront(t, Config{})
	for scope, field := range map[string]string{`"env":""`: "env", `"Env":null`: "env", `"env":"prod","fleet":""`: "fleet"} {
		f.do("POST /v1/keys", `{"name":"wide","role":"admin",`+scope+`}`).is(400, field+": is empty")
	}
	f.do("POST /v1/keys?env=dev", `{"name":"wide","role":"admin"}`).is(400, "env", "not a parameter")
	if keys := f.do("GET /v1/keys", "").is(200); keys.has("wide") {
		t.Errorf("a key was made: %s", keys.body)
	}
}

func TestEmptyFilterNeverWidensAList(t *testing.T) {
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	for _, name := range []string{"fleet", "region", "instance", "hosting", "status", "placement", "heartbeat", "studio_state"} {
		f.do("GET "+env+"/rooms?"+name+"=", "").is(400, name+": is empty")
	}
	for _, route := range []string{"/summary", "/players", "/players/p1", "/audit"} {
		f.do("GET "+env+route+"?fleet=", "").is(400, "fleet: is empty")
	}
	f.do("GET "+fleet+"/free-rooms?region=", "").is(400, "region: is empty")
	f.do("GET "+fleet+"/free-rooms?attr.mode=", "").is(200, `"rooms":[]`)
	f.do("GET "+env+"/rooms?attr.mode=", "").is(200, `"total":0`)
	f.do("GET "+env+"/rooms?q=&cursor=&limit=&sort=&order=&min_free=", "").is(200, `"total":1`)
}
