package relay

// Job is what the relay of one server does.
type Job struct {
	CertFile, KeyFile string
	Ports             []Port
	// Server is the PID with which it ends, even if no agent says so.
	Server int
}

// Port is a public address, and the plain port behind it.
type Port struct {
	Address string
	Behind  int
}
