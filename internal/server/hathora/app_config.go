package hathora

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

var appNameForm = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// mostStaticProcesses stands in for a maxProcesses of null.
const mostStaticProcesses = 1000

type authConfiguration struct {
	Anonymous *struct{} `json:"anonymous,omitempty"`
	Nickname  *struct{} `json:"nickname,omitempty"`
	Google    *struct {
		ClientID string `json:"clientId"`
	} `json:"google,omitempty"`
}

type serviceConfig struct {
	StaticProcessAllocation []staticAllocation `json:"staticProcessAllocation"`
	// These two are taken, and neither kept nor used.
	Autoscaler   json.RawMessage `json:"processAutoscalerConfig,omitempty"`
	LoadBalancer json.RawMessage `json:"loadBalancer,omitempty"`
}

type staticAllocation struct {
	Region      string `json:"region"`
	Min         int    `json:"minProcesses"`
	Target      *int   `json:"targetProcesses"`
	Max         *int   `json:"maxProcesses"`
	Autoscaling bool   `json:"autoscalingEnabled"`
}

// appConfig is what changes an app. A part that is left out stays as it is.
type appConfig struct {
	Name    string             `json:"appName"`
	Auth    *authConfiguration `json:"authConfiguration"`
	Service *serviceConfig     `json:"serviceConfig"`
}

// settings checks the config, of which a whole one has a name and logins.
func (c *appConfig) settings(whole bool) (s hosting.AppSettings, err error) {
	switch {
	case (whole || c.Name != "") && !appNameForm.MatchString(c.Name):
		return s, limits.Field("appName", fmt.Errorf("%s is not 1 to 64 of a-z 0-9 -", limits.Quote(c.Name)))
	case whole && c.Auth == nil:
		return s, limits.Field("authConfiguration", limits.ErrMissing)
	}
	if s.Name = c.Name; c.Auth != nil {
		if s.Auth = store.JSON(c.Auth); c.Auth.Google != nil {
			err = limits.Field("authConfiguration.google.clientId", limits.CheckID(c.Auth.Google.ClientID))
		}
	}
	if c.Service != nil {
		err = cmp.Or(err, c.Service.complete())
		s.Service = store.JSON(c.Service)
	}
	return s, err
}

func (c *serviceConfig) complete() error {
	const field = "serviceConfig.staticProcessAllocation"
	if len(c.StaticProcessAllocation) > limits.Regions {
		return limits.Field(field, fmt.Errorf("has more than %d regions", limits.Regions))
	}
	*c = serviceConfig{StaticProcessAllocation: append([]staticAllocation{}, c.StaticProcessAllocation...)}
	for i := range c.StaticProcessAllocation {
		s, at := &c.StaticProcessAllocation[i], fmt.Sprintf("%s[%d].", field, i)
		s.Target, s.Max = cmp.Or(s.Target, &s.Min), cmp.Or(s.Max, new(mostStaticProcesses))
		if s.Autoscaling {
			return limits.Field(at+"autoscalingEnabled", errors.New("usher has no autoscaler; it starts processes as rooms need them, and keeps targetProcesses warm"))
		}
		if err := cmp.Or(
			limits.Field(at+"region", limits.CheckName(s.Region)),
			limits.Field(at+"minProcesses", limits.CheckRange(int64(s.Min), 0, int64(min(*s.Max, mostStaticProcesses)))),
			limits.Field(at+"targetProcesses", limits.CheckRange(int64(*s.Target), int64(s.Min), int64(min(*s.Max, mostStaticProcesses)))),
		); err != nil {
			return err
		}
	}
	return nil
}

func authOf(app *hosting.App) (auth authConfiguration) {
	_ = json.Unmarshal([]byte(app.Auth), &auth) // settings wrote it
	return auth
}

// warmOf returns the warm processes that an app's serviceConfig asks of its deployments.
func warmOf(app *hosting.App) map[string]int {
	var service serviceConfig
	_ = json.Unmarshal([]byte(app.Service), &service) // an app may have none
	warm := map[string]int{}
	for _, allocation := range service.StaticProcessAllocation {
		warm[allocation.Region] = *allocation.Target
	}
	return warm
}
