package program

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"io"
	"os"
	"strings"
)

// Kind is what a file's first bytes say it is.
type Kind int

// The kinds of file.
const (
	Data Kind = iota
	Script
	Binary
	// Library is a Linux shared library, which often has the executable bit.
	Library
)

// File describes a file that may be a program.
type File struct {
	Kind Kind
	// OS and Arch are named as in GOOS and GOARCH, and are empty where any will do or it is not known.
	OS, Arch string
	// Interpreter is what a script's first line names, or a binary's dynamic loader.
	Interpreter string
	argument    string
}

// HeadSize is as much of a script's first line as Linux reads.
const HeadSize = 256

// Inspect reads a file's headers.
func Inspect(file string) (File, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return File{}, err
	}
	opened, err := os.Open(file)
	if err != nil {
		return File{}, err
	}
	defer opened.Close()
	head := make([]byte, HeadSize)
	n, err := opened.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return File{}, err
	}
	f := Sniff(head[:n])
	if f.OS == "linux" {
		return inspectELF(opened), nil
	}
	return f, nil
}

// Sniff tells what it can from a file's first bytes alone.
func Sniff(head []byte) File {
	if line, ok := bytes.CutPrefix(head, []byte("#!")); ok {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		interpreter, argument, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(string(line), "\t", " ")), " ")
		if bytes.HasSuffix(line, []byte("\r")) {
			argument += "\r"
		}
		return File{Kind: Script, Interpreter: interpreter, argument: argument}
	}
	for magic, system := range magics {
		if bytes.HasPrefix(head, []byte(magic)) {
			return File{Kind: Binary, OS: system}
		}
	}
	return File{}
}

var magics = map[string]string{
	elf.ELFMAG: "linux", "MZ": "windows",
	"\xcf\xfa\xed\xfe": "darwin", "\xce\xfa\xed\xfe": "darwin", "\xca\xfe\xba\xbe": "darwin",
}

var architectures = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_386: "386", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm",
	elf.EM_RISCV: "riscv64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_LOONGARCH: "loong64",
}

func inspectELF(r io.ReaderAt) File {
	parsed, err := elf.NewFile(r)
	if err != nil || parsed.Type != elf.ET_EXEC && parsed.Type != elf.ET_DYN {
		return File{}
	}
	f := File{Kind: Binary, OS: "linux", Arch: cmp.Or(architectures[parsed.Machine], parsed.Machine.String())}
	if parsed.OSABI == elf.ELFOSABI_FREEBSD {
		f.OS = "freebsd"
	}
	for _, segment := range parsed.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096)) // a name that is cut is reported as missing
			f.Interpreter = strings.TrimRight(string(name), "\x00")
		}
	}
	// A static position-independent program has no loader either, but has a flag that says what it is.
	flags, _ := parsed.DynValue(elf.DT_FLAGS_1)
	isPIE := len(flags) > 0 && elf.DynFlag1(flags[0])&elf.DF_1_PIE != 0
	if parsed.Type == elf.ET_DYN && f.Interpreter == "" && !isPIE {
		f.Kind = Library
	}
	return f
}
