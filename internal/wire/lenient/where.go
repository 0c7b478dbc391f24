package lenient

import "github.com/usher-rooms/usher/registry/api"

// Where takes conditions with values of any kind, alone or in a list.
type Where map[string]struct {
	GTE *float64 `json:"gte"`
	LTE *float64 `json:"lte"`
	In  Scalars  `json:"in"`
	Not Scalars  `json:"not"`
}

// Conditions returns nil for none.
func (w Where) Conditions() map[string]api.Condition {
	if len(w) == 0 {
		return nil
	}
	where := make(map[string]api.Condition, len(w))
	for key, c := range w {
		where[key] = api.Condition{GTE: c.GTE, LTE: c.LTE, In: spellings(c.In), Not: spellings(c.Not)}
	}
	return where
}

// spellings has the number 1.50 as both 1.5 and the text "1.50".
func spellings(values Scalars) (all []string) {
	for _, value := range values.Items {
		if all = append(all, value.Text); value.Respelled != "" {
			all = append(all, value.Respelled)
		}
	}
	return all
}
