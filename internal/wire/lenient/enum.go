package lenient

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/usher-rooms/usher/registry/api"
)

// enums has the values of each type that a request may spell in its engine's way.
var enums = map[reflect.Type][]string{}

func enum[T ~string](values ...T) {
	t := reflect.TypeFor[T]()
	for _, value := range values {
		enums[t] = append(enums[t], string(value))
	}
}

func init() {
	enum(api.PhaseOpen, api.PhaseDraining, api.PhaseSelfClosed, api.PhaseClosing, api.PhaseEnded, api.PhaseSuspended)
	enum(api.StrategyPack, api.StrategySpread)
	enum(api.RoleViewer, api.RoleServer, api.RoleMatchmaker, api.RoleAgent, api.RoleAdmin, api.RoleModerator, api.RoleDeployer)
	enum(api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes)
	enum(api.ActivateWhenReady, api.ActivateAfterTrial, api.ActivateNow, api.ActivateManual)
	enum(api.QueryA2S, api.QueryQuake3)
	enum(api.CrashDestroy, api.CrashSuspend)
	enum(api.TransportTCP, api.TransportUDP, api.TransportTLS, api.TransportWS, api.TransportWSS)
	enum(api.HostingExternal, api.HostingPooled, api.HostingManaged)
	enum(api.StatusStarting, api.StatusActive, api.StatusSuspended, api.StatusDestroyed)
	enum(api.PlacementOpen, api.PlacementFull, api.PlacementDraining, api.PlacementSelfClosed, api.PlacementSessionClosing)
	enum(api.HeartbeatFresh, api.HeartbeatStale)
}

// Values returns the values of one of the API's enums.
func Values[T ~string]() []string { return enums[reflect.TypeFor[T]()] }

// Enum returns the one among values that this value spells, as SelfClosed, SELF_CLOSED and
// Unreal's EPhase::SelfClosed do self_closed.
func (v Value) Enum(values []string) (string, error) {
	if _, isNumber := v.number(); isNumber {
		return "", fmt.Errorf("%v is a number, as a serialiser writes an enum; send its name, one of %v", v, values)
	}
	text, _ := v.Text()
	if _, name, qualified := bytes.Cut(text, []byte("::")); qualified {
		text = name
	}
	for _, value := range values {
		if sameName(text, value) {
			return value, nil
		}
	}
	return "", fmt.Errorf("%v is not one of %v", v, values)
}
