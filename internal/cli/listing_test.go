package cli

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// eachCommand visits those that --help shows, with every flag that each takes.
func eachCommand(cmd *cobra.Command, visit func(*cobra.Command, []*pflag.Flag)) {
	for _, sub := range cmd.Commands() {
		if sub.Hidden {
			continue
		}
		var flags []*pflag.Flag
		for _, set := range []*pflag.FlagSet{sub.LocalFlags(), sub.InheritedFlags()} {
			set.VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden {
					flags = append(flags, flag)
				}
			})
		}
		visit(sub, flags)
		eachCommand(sub, visit)
	}
}

func TestListingOfFlagsIsKept(t *testing.T) {
	var offered []string
	eachCommand(rootCommand(), func(cmd *cobra.Command, flags []*pflag.Flag) {
		offered = append(offered, cmd.CommandPath())
		for _, flag := range flags {
			offered = append(offered, fmt.Sprintf("%s --%s $%s default %q", cmd.CommandPath(), flag.Name, variableOf(flag), flag.DefValue))
			if flag.Shorthand != "" {
				offered = append(offered, cmd.CommandPath()+" -"+flag.Shorthand)
			}
		}
	})
	testenv.Promised(t, "../../promises/flags.txt", offered)
}

var (
	helpLine     = regexp.MustCompile(`^\s*(.+?)\s{2,}(.*)\n$`)
	helpVariable = regexp.MustCompile(` \[\$\w+\]`)
	asText       = strings.NewReplacer("|", `\|`, "<", `\<`, "~", `\~`, "$", `\$`, "*", `\*`)
)

// flagRow is a flag's line of --help, as a row of a table.
func flagRow(flag *pflag.Flag) string {
	alone := pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.AddFlag(flag)
	parts := helpLine.FindStringSubmatch(alone.FlagUsages())
	return fmt.Sprintf("| `%s` | `%s` | %s |\n", parts[1], variableOf(flag), asText.Replace(helpVariable.ReplaceAllString(parts[2], "")))
}

const flagTable = "\n| Flag | Variable | Meaning |\n| --- | --- | --- |\n"

// reference writes a row in full where it first comes under a command, or at the top if the client commands share it.
func reference() string {
	var page strings.Builder
	page.WriteString("# Commands and flags\n\n<!-- `make listings` writes this page from --help. -->\n\n" +
		"Each flag has a variable, and the flag wins. Prefer the variable for a secret, since other users can read a command line.\n" +
		"[Command line](cli.md) shows the commands at work. Many of them share these flags:\n" + flagTable)
	var shared, written []string
	client := new(cobra.Command)
	remoteFlags(client)
	client.PersistentFlags().VisitAll(func(flag *pflag.Flag) { shared = append(shared, flagRow(flag)) })
	page.WriteString(strings.Join(shared, ""))

	eachCommand(rootCommand(), func(cmd *cobra.Command, flags []*pflag.Flag) {
		heading := "###"
		if !cmd.Parent().HasParent() {
			heading, written = "##", slices.Clone(shared)
		}
		fmt.Fprintf(&page, "\n%s %s\n\n`%s`\n\n%s.\n", heading, cmd.CommandPath(), strings.TrimSuffix(cmd.UseLine(), " [flags]"), asText.Replace(cmd.Short))
		var rows, above []string
		for _, flag := range flags {
			if row := flagRow(flag); slices.Contains(written, row) {
				above = append(above, "`--"+flag.Name+"`")
			} else {
				rows, written = append(rows, row), append(written, row)
			}
		}
		if above != nil {
			fmt.Fprintf(&page, "As above: %s.\n", strings.Join(above, ", "))
		}
		if rows != nil {
			page.WriteString(flagTable + strings.Join(rows, ""))
		}
	})
	return page.String()
}

func TestListingOfFlagsInTheManualIsTheHelp(t *testing.T) {
	const file = "../../docs/flags.md"
	if testenv.Updating() {
		os.WriteFile(file, []byte(reference()), 0o644)
	}
	if page, err := os.ReadFile(file); strings.ReplaceAll(string(page), "\r\n", "\n") != reference() {
		t.Errorf("docs/flags.md differs from --help; run make listings (%v)", err)
	}
}
