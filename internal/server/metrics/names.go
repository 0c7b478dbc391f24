package metrics

// figure is a metric's name, its labels with a space between, and its help. One whose name ends in
// _total is a counter. Figures are plain data, since this binary also starts as each game server's shim.
type figure struct{ name, labels, help string }

// The front end's own figures. Those of several front ends add up.
var (
	startTime     = &figure{"usher_start_time_seconds", "", "When this front end started, in Unix time."}
	requests      = &figure{"usher_http_requests_total", "route status", "Requests answered, by route and class of status."}
	beats         = &figure{"usher_beats_total", "", "Beats taken."}
	roomBeats     = &figure{"usher_room_beats_total", "", "Reports of rooms in beats that reached the store."}
	digestHits    = &figure{"usher_digest_hits_total", "", "Reports of rooms that had not changed, and were not decoded."}
	reservations  = &figure{"usher_reservations_total", "outcome", "Reservations, by ok or their error code."}
	batches       = &figure{"usher_batches_total", "queue", "Script calls made for a queue."}
	batchedJobs   = &figure{"usher_batched_jobs_total", "queue", "Jobs in those calls, most often one for each request."}
	queueRefusals = &figure{"usher_queue_refusals_total", "queue", "Jobs that were refused and never sent."}
	queueWaiting  = &figure{"usher_queue_waiting_batches", "queue", "What waits in a queue, in full batches."}

	openConnections    = &figure{"usher_open_connections", "", "Connections of clients."}
	maxConnections     = &figure{"usher_max_connections", "", "The limit on connections."}
	refusedConnections = &figure{"usher_refused_connections_total", "", "Connections that came over the limit."}
	openStreams        = &figure{"usher_open_streams", "", "Replies that stay open."}
	maxStreams         = &figure{"usher_max_streams", "", "The limit on streams."}
	waitingRequests    = &figure{"usher_waiting_requests", "", "Requests that are held until something happens."}
	bodyBytes          = &figure{"usher_request_body_bytes", "", "Memory set aside for the large request bodies under way."}
	rateLimited        = &figure{"usher_rate_limited_requests_total", "", "Requests over their key's rate limit."}
)

// The store's figures. Every front end shows the same.
var (
	storeUp      = &figure{"usher_store_up", "", "1 if the store answered this front end's last reading."}
	storeFull    = &figure{"usher_store_full", "", "1 while a Redis master is at its maxmemory."}
	unreadFleets = &figure{"usher_unread_fleets", "", "Fleets that the last reading lacks."}
	roomCounts   = &figure{"usher_rooms", "env fleet state", "Rooms that are fresh, stale or suspended."}
	players      = &figure{"usher_players", "env fleet", "Players in rooms."}
	heldSeats    = &figure{"usher_held_seats", "env fleet", "Seats held for players who are not in their room yet."}
	reaperLag    = &figure{"usher_reaper_lag_seconds", "env fleet", "How long the oldest deadline has waited for a reaper."}
	webhookLag   = &figure{"usher_webhook_lag_seconds", "env fleet", "Age of the oldest event that the webhook has not taken."}

	processes     = &figure{"usher_processes", "env fleet", "Hosted processes that have not stopped."}
	processStarts = &figure{"usher_process_start_duration_seconds", "env fleet", "Time from the order to start a process until its port is bound."}
	missingWarm   = &figure{"usher_missing_warm_processes", "env fleet region", "Warm processes that the current deployment asks for, and that do not run."}
	crashes       = &figure{"usher_process_crashes_total", "env fleet region reason", "Processes that crashed, were lost or did not start."}
	noCapacity    = &figure{"usher_no_capacity_total", "env fleet region", "Rooms and requested processes for which there was no capacity."}

	machines       = &figure{"usher_machines", "region state", "Machines that are ready, draining or stale."}
	wantedMachines = &figure{"usher_wanted_machines", "region", "Machines that a scaling group should keep."}
	freePorts      = &figure{"usher_free_ports", "region", "Ports that ready machines can still grant."}
	usedPorts      = &figure{"usher_used_ports", "region", "Ports that ready machines have granted."}
	freeCPU        = &figure{"usher_free_cpu_cores", "region", "CPU that ready machines can still grant."}
	usedCPU        = &figure{"usher_used_cpu_cores", "region", "CPU that ready machines have granted."}
	freeMemory     = &figure{"usher_free_memory_bytes", "region", "Memory that ready machines can still grant."}
	usedMemory     = &figure{"usher_used_memory_bytes", "region", "Memory that ready machines have granted."}
)
