package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/loadtest/result"
)

func compareCommand() *cobra.Command {
	var html reportFile
	cmd := &cobra.Command{
		Use:   "compare A.json B.json",
		Short: "Put two reports side by side",
		Long: "Put two reports that --json wrote side by side, with the change from A to B, and say where their set-ups differ.\n" +
			"It needs no server, and its exit code does not depend on the figures.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return usagef("name two reports that --json wrote, not %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			a, errA := readReport(args[0])
			b, errB := readReport(args[1])
			if err := cmp.Or(errA, errB, html.check("--html", args...)); err != nil {
				return usagef("%v", err)
			}
			page := result.Compare(args[0], a, args[1], b)
			out := outputOf(cmd)
			if html != standardOutput {
				printPage(out, page)
			}
			return cmp.Or(html.write(out.stdout, page.WriteHTML), out.err)
		},
	}
	filterFlag(cmd.Flags(), &html, "html", "write the comparison with its plots to `FILE`")
	scopeVariables(cmd.Flags(), "compare")
	return cmd
}

func readReport(name string) (*result.Report, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := result.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}

// printPage ends with the warnings and the outcome, which are what stays on the screen.
func printPage(out *output, page result.Page) {
	out.lines(page.Title)
	for _, section := range page.Tables {
		out.lines("")
		t := out.table(strings.Split(strings.ToUpper(strings.Join(section.Header, "\n")), "\n")...)
		for _, row := range section.Rows {
			t.add(row)
		}
		t.flush()
	}
	if len(page.Warnings) > 0 || page.Outcome != "" {
		out.lines("")
	}
	out.lines(page.Warnings...)
	if page.Outcome != "" {
		out.lines(strings.ToUpper(page.Outcome))
	}
}

// reportFile is where a report goes, or "" for nowhere.
type reportFile string

const standardOutput = "-"

// check finds out now whether the file can be written later, and leaves it as it is.
func (f reportFile) check(flag string, taken ...string) error {
	name := string(f)
	if name == "" {
		return nil
	}
	for _, other := range taken {
		if other != "" && sameFile(name, other) {
			return fmt.Errorf("%s: %q would overwrite %q; name another file", flag, name, other)
		}
	}
	if name == standardOutput {
		return nil
	}
	if strings.HasPrefix(name, "-") {
		return fmt.Errorf("%s takes a file, and %q looks like a flag", flag, name)
	}
	info, missing := os.Stat(name)
	// To open and close a pipe would end its reader.
	if missing == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("%s: %s cannot be written: %w", flag, name, errors.Unwrap(err))
	}
	if err := file.Close(); err != nil || missing == nil {
		return err
	}
	made, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	return os.Remove(made)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	pathA, errA := filepath.Abs(a)
	pathB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && pathA == pathB
}

func (f reportFile) write(stdout io.Writer, form func(io.Writer) error) error {
	switch f {
	case "":
		return nil
	case standardOutput:
		return form(stdout)
	}
	var text bytes.Buffer
	if err := form(&text); err != nil {
		return err
	}
	return os.WriteFile(string(f), text.Bytes(), 0o666)
}
