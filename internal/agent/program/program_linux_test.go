package program

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func write(t *testing.T, content string, mode os.FileMode) string {
	file := filepath.Join(t.TempDir(), "server")
	os.WriteFile(file, []byte(content), mode)
	return file
}

// elfOf returns the headers of a program for a processor, which is dynamically linked if it has a loader.
func elfOf(kind elf.Type, arch, loader string) string {
	header := elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(kind), Version: 1, Phoff: 64, Phentsize: 56, Phnum: uint16(min(len(loader), 1))}
	for machine, name := range architectures {
		if name == arch {
			header.Machine = uint16(machine)
		}
	}
	var out bytes.Buffer
	binary.Write(&out, binary.LittleEndian, header)
	binary.Write(&out, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_INTERP), Off: 120, Filesz: uint64(len(loader) + 1)})
	return out.String() + loader + "\x00"
}

func TestCheckNamesTheCauseAndTheFix(t *testing.T) {
	for file, want := range map[string]string{
		filepath.Join(t.TempDir(), "nothing"):           "does not exist",
		t.TempDir():                                     "is a folder",
		write(t, "#!/bin/sh\n", 0o644):                  "chmod +x",
		write(t, "MZ\x90", 0o644):                       "for Windows, not Linux",
		write(t, "\xcf\xfa\xed\xfe", 0o755):             "GOOS=linux",
		write(t, "echo hello\n", 0o755):                 "#!/bin/sh",
		write(t, "\x7fELF", 0o755):                      "not a whole program",
		write(t, "#!/bin/sh\r\n", 0o755):                "Windows line endings",
		write(t, "#! /no/python -u\n", 0o755):           `"/no/python"`,
		write(t, "#!/usr/bin/env no-such-one\n", 0o755): `"no-such-one"`,

		write(t, elfOf(elf.ET_EXEC, "s390x", ""), 0o755):                "s390x architecture",
		write(t, elfOf(elf.ET_DYN, runtime.GOARCH, "/no/ld.so"), 0o755): `"/no/ld.so"`,
	} {
		if err := Check(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCheckPassesWhatRuns(t *testing.T) {
	self, _ := os.Executable()
	for _, file := range []string{self, "/bin/sh", write(t, "#!/usr/bin/env sh\n", 0o755), write(t, "#!/usr/bin/env -S sh -e\n", 0o755)} {
		if err := Check(file); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyAStaticProgramRunsOnAnEmptyImage(t *testing.T) {
	for content, want := range map[string]string{
		"#!/bin/sh\n": "is a script", elfOf(elf.ET_DYN, "amd64", "/lib/ld.so"): "is dynamically linked", elfOf(elf.ET_EXEC, "amd64", ""): "",
	} {
		if why, needs := NeedsBase(write(t, content, 0o755)); needs != (want != "") || !strings.HasPrefix(why, want) {
			t.Errorf("got %q, want %q", why, want)
		}
	}
}

func TestLibraryIsToldFromAProgram(t *testing.T) {
	for loader, want := range map[string]Kind{"": Library, "/lib/ld.so": Binary} {
		if f, err := Inspect(write(t, elfOf(elf.ET_DYN, "amd64", loader), 0o755)); err != nil || f.Kind != want {
			t.Error(f, err)
		}
	}
}
