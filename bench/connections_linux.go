package main

func connectionMeasures() []measure {
	return []measure{{"Memory for a connection", func(r *rig) []row {
		return []row{measureConnections(r, "a connection", false), measureConnections(r, "a TLS connection", true)}
	}}}
}

// measureConnections makes one run, since a front end keeps the memory that it once needed.
func measureConnections(r *rig, kind string, withTLS bool) row {
	own := r.startConnected(withTLS)
	pid := own.children[len(own.children)-1].Process.Pid
	before := pssBytes(pid)
	defer own.servers.start(r.ctx, own.address)()
	own.settle()
	each := (pssBytes(pid) - before) / float64(len(own.servers.beats))
	return row{measure: "A front end's memory for " + kind + ", in one run", result: thousands(each/1000) + " kB"}
}
