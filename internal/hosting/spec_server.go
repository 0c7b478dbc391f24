package hosting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// This file checks the fields with which a server runs as it is.

const mostPaths, mostConfigKeys = 32, 256

var (
	shell       = regexp.MustCompile(`(^|/)(a|ba|da|k|z)?sh$`)
	shellOption = regexp.MustCompile(`^-[a-z]*c$`)
	drive       = regexp.MustCompile(`^[A-Za-z]:/`)
)

// cleanPaths takes paths as Windows writes them too, and passes over the empty slots of a fixed array.
func cleanPaths(given []string) (clean []string) {
	for _, name := range given {
		if name != "" {
			clean = append(clean, path.Clean(strings.ReplaceAll(name, `\`, "/")))
		}
	}
	return clean
}

func checkPaths(paths []string) error {
	if len(paths) > mostPaths {
		return fmt.Errorf("has more than %d paths", mostPaths)
	}
	for i, name := range paths {
		switch {
		case path.IsAbs(name) || drive.MatchString(name) || strings.HasPrefix(name+"/", "../") || strings.HasPrefix(name, "~/"):
			return fmt.Errorf("%s leads out of the working folder; give a path within it, which is also HOME", limits.Quote(name))
		case name == ".":
			return errors.New("names the whole working folder; name the paths within it")
		case strings.Contains(name, ","):
			return fmt.Errorf("%s has a comma; give each path by itself", limits.Quote(name))
		case strings.ContainsAny(name, "*?{"):
			return fmt.Errorf("%s has a wildcard or a placeholder; give the path itself", limits.Quote(name))
		}
		for _, other := range paths[:i] {
			if strings.HasPrefix(name+"/", other+"/") || strings.HasPrefix(other, name+"/") {
				return fmt.Errorf("%s and %s overlap; give one of them", limits.Quote(other), limits.Quote(name))
			}
		}
		if err := limits.CheckLine(name); err != nil {
			return err
		}
	}
	return nil
}

func checkFiles(d *api.Deployment) error {
	if len(d.Templates) > 0 && d.Build == "" {
		return limits.Field("templates", errors.New("are files of a build, and there is none; deploy a folder that has them"))
	}
	return cmp.Or(limits.Field("templates", checkPaths(d.Templates)), limits.Field("persist", checkPaths(d.Persist)))
}

func checkControl(d *api.Deployment) error {
	asked := api.NamedPort{Transport: d.Transport}
	if i := slices.IndexFunc(d.ExtraPorts, func(p api.NamedPort) bool { return p.Name == "query" }); i >= 0 {
		asked = d.ExtraPorts[i]
	}
	if d.Query != "" && asked.Transport != api.TransportUDP {
		return limits.Field("query", errors.New("is asked over UDP; set transport to udp, or add a udp port named query to extra_ports"))
	}
	if d.Agones && (d.Query != "" || d.ReadyLog != "") {
		return limits.Field("agones", errors.New("cannot go with query or ready_log, since the server itself says when it is ready and who is inside"))
	}
	_, patternErr := regexp.Compile(d.ReadyLog)
	return cmp.Or(
		limits.Field("query", limits.OneOf(d.Query, api.QueryA2S, api.QueryQuake3)),
		limits.Field("ready_log", cmp.Or(limits.CheckLine(d.ReadyLog), patternErr)),
		console.Check(d.StopSignal, d.StopInput, d.KickInput),
		limits.Field("command", checkWhoReadsConfig(d.Command)),
	)
}

// checkWhoReadsConfig keeps whoever makes a room from choosing what runs.
func checkWhoReadsConfig(command []string) error {
	for i, word := range command {
		switch {
		case len(placeholder.NewUses(word).Keys) == 0:
		case i == 0:
			return errors.New("a room's config cannot name the program")
		case shellOption.MatchString(command[i-1]) && slices.ContainsFunc(command[:i], shell.MatchString):
			return errors.New("a shell would run a room's config as code; put the placeholder in env, and use that variable in quotes")
		}
	}
	return nil
}

// usesOf returns the placeholders of a deployment, with those in its build's templates.
func (h *Hosting) usesOf(fleet store.Fleet, d *api.Deployment) (placeholder.Uses, error) {
	uses := placeholder.NewUses(slices.AppendSeq(slices.Clone(d.Command), maps.Values(d.Env))...)
	if len(d.Templates) == 0 {
		return uses, nil
	}
	build, err := h.builds.Read(fleet.Env, fleet.Name, d.Build)
	if err != nil {
		return uses, err
	}
	defer build.Close()
	files, err := archive.ReadFiles(build, d.Templates, limits.Template+1)
	if err != nil {
		return uses, err
	}
	for _, name := range d.Templates {
		file, found := files[name]
		if !found {
			return uses, limits.Field("templates", fmt.Errorf("%s is not a plain file of the build", limits.Quote(name)))
		} else if len(file) > limits.Template {
			return uses, limits.Field("templates", fmt.Errorf("%s is over the limit of %d MiB", limits.Quote(name), limits.Template>>20))
		}
		uses.AddTemplate(file)
	}
	return uses, nil
}

// madeForItsRoom names what keeps a process from starting before its room is known, if anything does.
func madeForItsRoom(d *api.Deployment, uses placeholder.Uses) string {
	switch key := uses.RequiredKey(); {
	case len(d.Persist) > 0:
		return "persist"
	case uses.Names["room"]:
		return "{room}"
	case key != "":
		return "{config." + key + "}, which has no default"
	}
	return ""
}

// checkUses refuses what cannot work together.
func checkUses(d *api.Deployment, uses placeholder.Uses) error {
	own, forOneRoom := madeForItsRoom(d, uses), ""
	switch keys := slices.Sorted(maps.Keys(uses.Keys)); {
	case len(keys) > mostConfigKeys:
		return limits.Field("body", fmt.Errorf("its placeholders name more than %d keys of a config", mostConfigKeys))
	case len(keys) > 0:
		forOneRoom = "{config." + keys[0] + "}"
	case own != "":
		forOneRoom = own
	case d.Query != "":
		forOneRoom = "query"
	case d.KickInput != "":
		forOneRoom = "kick_input"
	case d.Agones:
		forOneRoom = "agones"
	}
	if uses.Names[placeholder.AgonesPort] && !d.Agones {
		return limits.Field("agones", errors.New("must be set for {"+placeholder.AgonesPort+"}"))
	}
	if forOneRoom != "" && d.RoomsPerProcess > 1 {
		return limits.Field("rooms_per_process", fmt.Errorf("must be 1 with %s, which is about a whole process", forOneRoom))
	}
	if own != "" && slices.ContainsFunc(slices.Collect(maps.Values(d.Warm)), func(count int) bool { return count > 0 }) {
		return limits.Field("warm", fmt.Errorf("cannot go with %s, since a warm process starts before its room is known", own))
	}
	return nil
}

// needsProtocol reports whether an agent with no [agentapi.Protocol] would run a deployment wrongly.
func needsProtocol(d *api.Deployment, uses placeholder.Uses) bool {
	inEnv := placeholder.NewUses(slices.Collect(maps.Values(d.Env))...)
	return uses.Names["room"] || uses.Names["dir"] || len(uses.Keys)+len(inEnv.Names)+len(d.Templates)+len(d.Persist) > 0 ||
		d.StopSignal+d.StopInput+d.KickInput+d.ReadyLog != "" || d.Query != "" || d.Agones
}
