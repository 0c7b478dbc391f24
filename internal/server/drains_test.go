package server

import (
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestDrainSaysHowManyRoomsMatchAndUndoWhetherItUndid(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	f.do("PATCH "+fleet, `{`+longTimes+`}`).is(200)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"a","region":"eu-west","rooms":[{"name":"m","capacity":2},{"name":"n","capacity":2}]}`).is(200)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"b","region":"us","rooms":[{"name":"o","capacity":2}]}`).is(200)
	for filter, rooms := range map[string]string{
		`{"region":"EU-West"}`: "0", `{"region":"eu-west"}`: "2", `{"instance":"b"}`: "1", `{"instance":"b","region":"eu-west"}`: "0", `{"version":3}`: "0", `{}`: "3",
	} {
		f.do("POST "+fleet+"/drain", filter).is(202, `{"rooms":`+rooms+`}`)
		f.do("DELETE "+fleet+"/drain", filter).is(204)
		f.do("DELETE "+fleet+"/drain", filter).is(200, `"undone":false`, "nothing was undone")
	}

	f.do("DELETE "+fleet+"/rooms/m/drain", "").is(200, `"undone":false`)
	f.do("POST "+fleet+"/rooms/m/drain", "").is(202)
	f.do("DELETE "+fleet+"/rooms/m/drain", "").is(204)

	f.do("POST "+fleet+"/drain", `{"region":"us","closes_in_ms":100}`).is(202)
	testenv.Eventually(t, "the drain to close the room", func() bool { return f.do("GET "+fleet+"/rooms/o", "").has("session_closing") })
	f.do("DELETE "+fleet+"/drain?region=us", "").is(200, `"undone":false`)
}
