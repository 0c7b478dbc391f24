package client

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// path is the segments of a route, not yet encoded.
type path []string

func (c *Client) envPath(rest ...string) path {
	return append(path{"v1", "envs", c.env}, rest...)
}

func (c *Client) fleetPath(fleet string, rest ...string) path {
	return append(c.envPath("fleets", fleet), rest...)
}

func (c *Client) roomPath(fleet, room string, rest ...string) path {
	return append(c.fleetPath(fleet, "rooms", room), rest...)
}

func (c *Client) processPath(fleet, id string, rest ...string) path {
	return append(c.fleetPath(fleet, "processes", id), rest...)
}

// encode refuses an empty segment, which would name another route.
func (p path) encode() (string, error) {
	var text strings.Builder
	for i, segment := range p {
		text.WriteByte('/')
		switch segment {
		case "":
			return "", api.ErrInvalidRequest.Errorf("%s: a name or id is required", singular(p[i-1]))
		case ".", "..":
			// A proxy would resolve these.
			text.WriteString(strings.Repeat("%2E", len(segment)))
		default:
			text.WriteString(url.PathEscape(segment))
		}
	}
	return text.String(), nil
}

func singular(collection string) string {
	if collection == "processes" {
		return "process"
	}
	return strings.TrimSuffix(collection, "s")
}

// query holds a request's parameters. Those that are "" are left out, but for attributes.
type query map[string]string

const attributePrefix = "attr."

func (q query) withAttributes(attributes map[string]string) query {
	for key, value := range attributes {
		q[attributePrefix+key] = value
	}
	return q
}

func (q query) encode() string {
	values := url.Values{}
	for name, value := range q {
		if value != "" || strings.HasPrefix(name, attributePrefix) {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

// number is a parameter that is left out when it is 0.
func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
