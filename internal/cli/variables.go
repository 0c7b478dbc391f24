package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

const scopeAnnotation = "variable-scope"

// readVariables gives each flag that was not on the command line the value of its variable.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableOf(flag)
		if value := os.Getenv(variable); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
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
