package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestConfigFileIsReadAsWindowsWritesIt(t *testing.T) {
	for name, text := range map[string]string{"UTF-8": "\ufeff[\"é\"]\r\n", "UTF-16": "\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00\r\x00\n\x00"} {
		file := filepath.Join(t.TempDir(), "config.json")
		os.WriteFile(file, []byte(text), 0o600)
		if config, err := readRoomConfig("@" + file); string(config) != `["é"]` {
			t.Errorf("%s gives %q, %v", name, config, err)
		}
	}
}
