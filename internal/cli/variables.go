package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	scopeAnnotation   = "variable-scope"
	narrowsAnnotation = "narrows"
)

// safeguards are the flags, beside those that narrow a command, without which it is less safe or acts elsewhere.
var safeguards = []string{"admin-key", "data-dir", "env", "keys-file", "redis", "redis-tls-ca", "run-as", "tls-cert", "tls-key"}

// narrows marks a flag without which its command reaches more.
func narrows(flags *pflag.FlagSet, name string) {
	_ = flags.SetAnnotation(name, narrowsAnnotation, []string{}) // the flag exists
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// readVariables gives each flag that was not on the command line the value of its variable. An empty
// value most often comes from a shell variable that was never set. So an empty flag is refused, and so
// is an empty variable where the command would reach more or be less safe without it.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableOf(flag)
		value, isSet := os.LookupEnv(variable)
		_, narrows := flag.Annotations[narrowsAnnotation]
		switch {
		case flag.Changed && flag.Value.Type() == "string" && isBlank(flag.Value.String()):
			err = errors.Join(err, fmt.Errorf("--%s is empty; give a value or leave the flag out", flag.Name))
		case flag.Changed || !isSet:
		case isBlank(value) && (narrows || slices.Contains(safeguards, flag.Name)):
			err = errors.Join(err, fmt.Errorf("%s is empty; give it a value or unset it", variable))
		case value != "" && flags.Set(flag.Name, value) != nil:
			err = errors.Join(err, fmt.Errorf("%s is not a valid %s", variable, flag.Value.Type()))
		}
	})
	return err
}

func variableOf(flag *pflag.Flag) string {
	words := append(append([]string{"usher"}, flag.Annotations[scopeAnnotation]...), flag.Name)
	return strings.ToUpper(strings.ReplaceAll(strings.Join(words, "_"), "-", "_"))
}

// scopeVariables puts a word into the variables of the flags defined so far.
// USHER_REGION and its like say where a process runs, and must not choose what a command acts on.
func scopeVariables(flags *pflag.FlagSet, scope string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		_ = flags.SetAnnotation(flag.Name, scopeAnnotation, []string{scope}) // the flag exists
		flag.Usage += " [$" + variableOf(flag) + "]"
	})
}
