package httpapi

import (
	"context"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) beat(r *request) (any, error) {
	body, err := httpio.Body(r.http)
	if err != nil {
		return nil, err
	}
	reply, err := a.registry.BeatJSON(r.context(), r.key.Caller(), r.fleet, body)
	if err != nil || len(reply.Commands)+len(reply.Errors)+len(reply.Warnings) > 0 {
		return reply, err
	}
	// Nearly every reply is this one, which is not worth the encoder's time.
	var space [96]byte
	text := strconv.AppendInt(append(space[:0], `{"next_beat_ms":`...), reply.NextBeatMS, 10)
	r.http.SetContentType(httpio.JSONType)
	r.http.Response.AppendBody(append(text, `,"commands":[],"errors":[],"warnings":[]}`+"\n"...))
	return nil, nil
}

func (a *API) commands(r *request) (any, error) {
	var waitMS int
	var after string
	if err := r.query(params{"wait_ms": &waitMS, "after": &after}); err != nil {
		return nil, err
	}
	r.mayWait()
	// The servers of all fleets are four groups, so that they leave a fifth of the places to agents and matchmakers.
	open, leave, admitted := a.waits.Enter(a.open, "commands "+strconv.FormatUint(xxh3.HashString(r.id)%4, 10))
	defer leave()
	patience, cancel := context.WithCancel(open)
	defer cancel()
	defer context.AfterFunc(r.context(), cancel)()
	list, err := r.registry().Commands(r.context(), patience, r.fleet, r.id, after, waitMS)
	if err == nil && len(list.Commands) > 0 {
		err = a.recheck(r)()
	} else if err == nil && !admitted && waitMS > 0 {
		err = httpio.ErrNoWait
	}
	return list, err
}

func (a *API) room(r *request) (any, error) {
	room, err := r.registry().Room(r.context(), r.fleet, r.room)
	if !r.key.SeesConfigs() {
		room.Config = nil
	}
	return room, err
}

func (a *API) freeRooms(r *request) (any, error) {
	var q api.FreeRoomsQuery
	var where lenient.Where
	var version versionField
	err := r.query(params{
		"region": filter{&q.Region}, "min_free": &q.MinFree, "attr.": &q.Attributes, "where": asJSON{&where}, "version": &version, "limit": &q.Limit,
	})
	if err != nil {
		return nil, err
	}
	q.Where, q.Version, q.AnyVersion = where.Conditions(), version.number, version.isAny
	rooms, err := r.registry().FreeRooms(r.context(), r.fleet, q)
	return api.RoomList{Rooms: rooms}, err
}

func (a *API) rooms(r *request) (any, error) {
	var q api.RoomsQuery
	var acceptAgeMS int
	err := r.scopedQuery(&q.Fleet, params{
		"region": filter{&q.Region}, "instance": filter{&q.Instance},
		"hosting": filter{&q.Hosting}, "status": filter{&q.Status},
		"placement": filter{&q.Placement}, "heartbeat": filter{&q.Heartbeat}, "private": filter{&q.Private},
		"studio_state": filter{&q.StudioState}, "min_free": &q.MinFree, "attr.": &q.Attributes, "q": &q.Search,
		"version": filter{&q.Version}, "empty": &q.Empty, "min_age_ms": &q.MinAgeMS, "min_beat_age_ms": &q.MinBeatAgeMS,
		"sort": anyCase{&q.Sort}, "order": anyCase{&q.Order}, "limit": &q.Limit, "cursor": &q.Cursor, "accept_age_ms": &acceptAgeMS,
	})
	if err != nil {
		return nil, err
	}
	r.mayWait()
	return a.view.Rooms(r.context(), r.fleet.Env, q, acceptAgeMS)
}

func (a *API) summary(r *request) (any, error) {
	var fleet string
	var acceptAgeMS int
	if err := r.scopedQuery(&fleet, params{"accept_age_ms": &acceptAgeMS}); err != nil {
		return nil, err
	}
	r.mayWait()
	return a.view.Summary(r.context(), r.fleet.Env, fleet, acceptAgeMS)
}
