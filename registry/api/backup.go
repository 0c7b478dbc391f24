package api

// Backup says what a backup holds.
type Backup struct {
	Fleets int `json:"fleets"`
	// Rooms counts live, suspended and destroyed ones.
	Rooms       int `json:"rooms"`
	Deployments int `json:"deployments"`
	Keys        int `json:"keys"`
	// RevokedKeys counts the keys that an import left out, since the store knows them to be revoked.
	RevokedKeys int `json:"revoked_keys,omitempty"`
	// Builds counts the files of builds.
	Builds int `json:"builds"`
	// MissingBuilds names up to 100 builds whose files were left out, since the front end that exported lacked them.
	MissingBuilds []string `json:"missing_builds"`
	// SHA256 is the checksum at the file's end, which covers all before it.
	SHA256 string `json:"sha256"`
}
