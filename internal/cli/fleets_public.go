package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/registry/api"
)

// listChange is what the flags say of a fleet's public list. What they leave nil stays as it is.
type listChange struct {
	open, connect *bool
	attributes    []string
}

func (c *listChange) define(flags *pflag.FlagSet) {
	optionalFlag(flags, &c.open, "public-list", "`true` shows the fleet's public rooms to anyone", parseSwitch)
	optionalFlag(flags, &c.connect, "public-connect", "`true` shows each room's address in the public list", parseSwitch)
	flags.Func("public-attr", "the public list shows the attribute `KEY`; repeat it for each, or give \""+toDefault+"\" for none", func(key string) error {
		c.attributes = append(c.attributes, key)
		return nil
	})
}

func (c *listChange) apply(current *api.PublicList, update *api.FleetUpdate) error {
	isOpen := *cmp.Or(c.open, new(current != nil))
	list := *cmp.Or(current, new(api.PublicList))
	list.Connect = *cmp.Or(c.connect, &list.Connect)
	if c.attributes != nil {
		list.Attributes = slices.DeleteFunc(c.attributes, func(key string) bool { return key == toDefault })
	}
	switch {
	case c.open == nil && c.connect == nil && c.attributes == nil:
	case isOpen:
		update.PublicList = &list
	case c.open == nil && (list.Connect || len(list.Attributes) > 0):
		return usagef("the fleet has no public list; add --public-list true")
	default:
		update.Defaults = append(update.Defaults, "public_list")
	}
	return nil
}

func describePublicList(list *api.PublicList) string {
	if list == nil {
		return ""
	}
	shown := append(remarks{"names", "counts"}, list.Attributes...)
	shown.add(list.Connect, "addresses")
	return shown.String()
}
