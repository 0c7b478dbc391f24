package auth

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzKeysFileGivesOnlyValidKeysThatSurviveRewriting(f *testing.F) {
	key := `{"name":"ci","role":"server","env":"dev","fleet":"arena","sha256":"` + strings.Repeat("aB", 32) + `"}`
	for _, seed := range []string{
		`{"version":1,"keys":[` + key + `]}`, "\uFEFF" + `{"Keys":[` + key + `]}`, `{"keys":[` + key + `,` + key + `]}`,
		`{"version":3,"new":[]}`, `{"version":"2"}`, `{"keys":[{"name":"x","role":"root"}]}`, `{"keys":{}}`, ``, `{"\`, `{"\u`, `{"a":"\`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, keys, err := parseFile(text)
		if err != nil {
			if keys != nil {
				t.Fatalf("%q is refused, and gives keys", text)
			}
			return
		}
		if len(keys) != len(file.Keys) || file.Version > fileVersion {
			t.Fatalf("%q gives %d keys of %+v", text, len(keys), file)
		}
		for _, k := range file.Keys {
			found := false
			for sum, key := range keys {
				found = found || strings.EqualFold(sum.String(), k.SHA256) && key.Role == k.Role && key.Env == k.Env && key.Fleet == k.Fleet
			}
			if !found || checkRequest(k.KeyRequest) != nil {
				t.Fatalf("%q: %+v is not valid, or not among the keys", text, k)
			}
		}
		rewritten, _ := json.Marshal(file)
		if _, again, err := parseFile(rewritten); err != nil || !reflect.DeepEqual(again, keys) {
			t.Fatalf("%q, written again as %s, gives other keys: %v", text, rewritten, err)
		}
	})
}
