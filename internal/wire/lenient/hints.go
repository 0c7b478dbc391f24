package lenient

import (
	"bytes"
	"regexp"
)

var (
	percentEncoded = regexp.MustCompile(`^(?i:%7B|\{[+\s]*%)`)
	formEncoded    = regexp.MustCompile(`^[\w.%\[\]-]+=`)
	// tooDeep is what ConvertTo-Json writes in place of a value that lies below its depth.
	tooDeep = regexp.MustCompile(`^(System\.(Collections\.|Object\[\]|String\[\])|@\{)`)
)

// syntaxHint names the usual cause of a fault at some place, if it is one of those.
func syntaxHint(src []byte, at int) string {
	before, rest := bytes.TrimSpace(src[:at]), src[at:]
	switch starts := func(text string) bool { return bytes.HasPrefix(rest, []byte(text)) }; {
	case percentEncoded.Match(src):
		return "; the body is percent-encoded, as Unity's UnityWebRequest.Post does to a string: send the JSON's own bytes, with UploadHandlerRaw"
	case formEncoded.Match(src):
		return "; the body is a form: send JSON"
	case starts("\x00") && at < 2:
		return "; the text seems to be UTF-16 with no byte-order mark: send UTF-8"
	case starts("'") || starts("“") || starts("”"):
		return `; JSON has only straight double quotes`
	case starts("//") || starts("/*") || starts("#"):
		return "; JSON has no comments"
	case bytes.HasSuffix(before, []byte(",")) && (starts("}") || starts("]")):
		return "; JSON has no comma after the last item"
	}
	return ""
}

// textHint names the usual cause of text that stands where a list or an object should.
func (v Value) textHint() string {
	text, _ := v.Text()
	switch {
	case tooDeep.Match(text):
		return "; give PowerShell's ConvertTo-Json a greater -Depth"
	case bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[")):
		return "; it is JSON inside a string, so it was serialised twice"
	}
	return ""
}
