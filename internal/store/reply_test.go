package store

import (
	"errors"
	"reflect"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

type sampleReply struct {
	NowMS  int64
	Record struct{ Name string }
	Tags   []string
	Extra  *struct{ On bool }
}

var sample = NewScript[sampleReply]("rooms/get_room")

func TestReplyIsReadByName(t *testing.T) {
	got, err := sample.Decode(List{"ok", []any{"tags", []any{"a"}, "extra", []any{"on", int64(1)}, "record", `{"name":"m"}`, "now_ms", int64(7)}})
	want := sampleReply{7, struct{ Name string }{"m"}, []string{"a"}, &struct{ On bool }{true}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
	if _, err := sample.Decode(List{"room_full", "no seat"}); !errors.Is(err, api.ErrRoomFull) {
		t.Errorf("a refusal gave %v", err)
	}
}

func TestReplyOfTheWrongShapeIsAnError(t *testing.T) {
	with := func(more ...any) List { return List{"ok", append([]any{"record", "{}", "tags", []any{}}, more...)} }
	for what, reply := range map[string]List{
		"empty":           {},
		"no message":      {"room_full"},
		"no fields":       {"ok"},
		"a field missing": with(),
		"a field more":    with("now_ms", int64(7), "then_ms", int64(8)),
		"text for a time": with("now_ms", "7"),
		"no value":        with("now_ms"),
		"broken JSON":     with("now_ms", int64(7), "extra", "{"),
	} {
		if got, err := sample.Decode(reply); !errors.Is(err, api.ErrInternal) {
			t.Errorf("%s gave %+v and %v", what, got, err)
		}
	}
	if err := (List{"7"}).Scan(new(int64)); !errors.Is(err, api.ErrInternal) {
		t.Errorf("text for a number gave %v", err)
	}
}

func TestOutcomeThatLayout1KeptIsReadInOrder(t *testing.T) {
	got, err := sample.Decode(List{"ok", int64(7), `{"name":"m"}`, []any{}})
	if err != nil || got.NowMS != 7 || got.Record.Name != "m" {
		t.Errorf("got %+v and %v", got, err)
	}
}
