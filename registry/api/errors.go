package api

import "fmt"

// Code says why a request was refused. It is an error, so that
// errors.Is(err, api.ErrRoomNotFound) works on anything that wraps an [*Error].
type Code string

func (c Code) Error() string { return string(c) }

// The codes that any request may get.
const (
	ErrInvalidRequest   Code = "invalid_request"
	ErrUnauthorized     Code = "unauthorized"
	ErrForbidden        Code = "forbidden"
	ErrNotFound         Code = "not_found"
	ErrMethodNotAllowed Code = "method_not_allowed"
	ErrTooLarge         Code = "too_large"
	ErrRateLimited      Code = "rate_limited"
	// ErrUnavailable leaves the outcome unknown: retry with the same Idempotency-Key.
	ErrUnavailable Code = "unavailable"
	// ErrInternal is a fault in usher. Its log has the cause.
	ErrInternal            Code = "internal"
	ErrIdempotencyMismatch Code = "idempotency_mismatch"
)

// The codes of rooms, fleets and keys.
const (
	ErrRoomNotFound             Code = "room_not_found"
	ErrRoomOwnedByOtherInstance Code = "room_owned_by_other_instance"
	ErrTooManyRooms             Code = "too_many_rooms"
	ErrTooManyFleets            Code = "too_many_fleets"
	ErrTooManyKeys              Code = "too_many_keys"
	ErrTooManyDrains            Code = "too_many_drains"
	ErrTooManyRemovals          Code = "too_many_removals"
	ErrFleetInUse               Code = "fleet_in_use"
	// ErrOutOfOrder refuses a report whose seq is below the last of its room.
	ErrOutOfOrder Code = "out_of_order"
	// ErrBuildMissing refuses an export from a front end that lacks the file of a build.
	ErrBuildMissing Code = "build_missing"
	// ErrFolderNotShared refuses an upload while front ends have different folders of builds.
	ErrFolderNotShared Code = "folder_not_shared"
	// ErrFleetExists refuses an import into a store that has one of the backup's fleets.
	ErrFleetExists Code = "fleet_exists"
)

// The codes of seats and tickets.
const (
	ErrNoRoom          Code = "no_room"
	ErrRoomFull        Code = "room_full"
	ErrRoomClosed      Code = "room_closed"
	ErrRoomStale       Code = "room_stale"
	ErrRemovedFromRoom Code = "removed_from_room"
	ErrTicketInvalid   Code = "ticket_invalid"
	ErrTicketExpired   Code = "ticket_expired"
	ErrTicketUsed      Code = "ticket_used"
	// ErrPlayerInMatch refuses a player who is inside another room, or inside this one on another team.
	ErrPlayerInMatch Code = "player_in_match"
	// ErrTooManyQueries refuses a search that would need one more index than a fleet may have.
	ErrTooManyQueries Code = "too_many_queries"
)

// The codes of hosting.
const (
	ErrRoomExists   Code = "room_exists"
	ErrNoDeployment Code = "no_deployment"
	// ErrNoCapacity means that no process can be started just now. No room was made.
	ErrNoCapacity    Code = "no_capacity"
	ErrRoomDestroyed Code = "room_destroyed"
	// ErrNotHosted refuses to suspend an external room.
	ErrNotHosted       Code = "not_hosted"
	ErrTooManyMachines Code = "too_many_machines"
	// ErrMachineInUse refuses to delete a machine whose agent still reports.
	ErrMachineInUse Code = "machine_in_use"
)

// Error is a refusal: a stable code, and a message that names the cause.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an [*Error] with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message + " (" + string(e.Code) + ")" }

// Unwrap returns the error's [Code].
func (e *Error) Unwrap() error { return e.Code }
