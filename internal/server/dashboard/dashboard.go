// Package dashboard holds the operators' page. It is static files that use the public API alone.
package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"
)

//go:embed web
var web embed.FS

// File is one of the dashboard's files.
type File struct {
	Body              []byte
	ContentType, ETag string
}

var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	".js": "text/javascript; charset=utf-8", ".mjs": "text/javascript; charset=utf-8", ".txt": "text/plain; charset=utf-8",
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

var files = sync.OnceValue(func() map[string]File {
	all := map[string]File{}
	_ = fs.WalkDir(web, "web", func(name string, _ fs.DirEntry, _ error) error { // embedded files can be read
		if body, err := web.ReadFile(name); err == nil {
			all[strings.TrimPrefix(name, "web/")] = File{body, contentTypes[path.Ext(name)], `"` + digest(body) + `"`}
		}
		return nil
	})
	all[""] = all["index.html"]
	return all
})

// Find returns the file at a path below the dashboard's, where "" is the page.
func Find(name string) (File, bool) {
	file, ok := files()[name]
	return file, ok
}

// Policy returns the Content-Security-Policy. It allows one inline script, the page's import map,
// and no text to become markup.
var Policy = sync.OnceValue(func() string {
	importMap := regexp.MustCompile(`(?s)<script type="importmap">(.*?)</script>`).FindSubmatch(files()[""].Body)[1]
	// A browser hashes the text with its line ends made uniform, which a checkout on Windows changes.
	hash := digest([]byte(strings.ReplaceAll(string(importMap), "\r\n", "\n")))
	return "default-src 'none'; script-src 'self' 'sha256-" + hash + "'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
})
