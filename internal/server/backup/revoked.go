package backup

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/usher-rooms/usher/internal/store"
)

// revokedKeys returns the ids of the keys that the store's audit log shows as revoked. An older backup
// must not bring them back.
func (b *Backups) revokedKeys(ctx context.Context) (map[string]bool, error) {
	revoked := map[string]bool{}
	return revoked, section{Backups: b, ctx: ctx}.readStream("audit", func(e store.Entry) error {
		// lua/admin/lib/key_log.lua begins with the role and the id.
		if logged := e.Fields(); logged["action"] == "key.revoke" {
			_, rest, _ := strings.Cut(logged["detail"], " ")
			id, _, _ := strings.Cut(rest, " ")
			revoked[id] = true
		}
		return nil
	})
}

// isRevoked reports whether an entry is a key that the store knows to be revoked.
func (l *loader) isRevoked(e entry) (_ bool, err error) {
	if e[0] != "key" {
		return false, nil
	}
	if l.revoked == nil {
		if l.revoked, err = l.revokedKeys(l.ctx); err != nil {
			return false, err
		}
	}
	var key struct{ ID string }
	err = json.Unmarshal([]byte(e[2]), &key)
	return l.revoked[key.ID], err
}
