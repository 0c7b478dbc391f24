# Prometheus rules for the front ends of one store, scraped as the job "usher". See docs/metrics.md.
groups:
  - name: usher
    rules:
      - alert: UsherFrontEndDown
        expr: up{job="usher"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Front end {{ $labels.instance }} cannot be scraped"
          description: "Check that it runs, and read its log. A 503 means that Redis is away and the scraper's key is not in the keys file."

      - alert: UsherStoreFull
        expr: max(usher_store_full) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Redis is out of memory"
          description: "Matches go on, but new rooms and seats are refused. Raise Redis's maxmemory."

      - alert: UsherStoreAway
        expr: usher_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Front end {{ $labels.instance }} cannot use its store"
          description: "Matches go on, but nobody gets a seat. The front end's log has the cause. Bring Redis back, or the network to it."

      - alert: UsherFleetsUnread
        expr: max(usher_unread_fleets) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Some fleets have no figures, and so no alerts"
          description: "Look for a node of the Cluster that is away or slow. With over 2,000 fleets, delete those that are not in use."

      - alert: UsherFrontEndRestarting
        expr: changes(usher_start_time_seconds[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: "Front end {{ $labels.instance }} keeps starting again"
          description: "Read the end of its log, and check whether the system kills it for its memory."

      - alert: UsherRequestsFailing
        expr: sum(rate(usher_http_requests_total{status="5xx"}[5m])) / sum(rate(usher_http_requests_total[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 2% of requests fail"
          description: "Find the route on the dashboard. The message of a 503 names its cause, such as a full queue, no capacity, or Redis out of memory."

      - alert: UsherQueueRefusing
        expr: sum by (queue) (rate(usher_queue_refusals_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The queue of {{ $labels.queue }} refuses work"
          description: "If Redis's core is busy, raise beat_interval_ms or split the fleet. If the front ends are, add one."

      - alert: UsherScriptsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(usher_script_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One script call in a hundred takes over 100 ms"
          description: "Check Redis's CPU, its SLOWLOG, the disk under its append-only file, and its replicas."

      - alert: UsherConnectionsNearLimit
        expr: usher_open_connections / usher_max_connections > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Front end {{ $labels.instance }} is near its limit on connections"
          description: "Add a front end, or raise --max-connections and ulimit -n."

      - alert: UsherRoomsStale
        expr: max by (env, fleet) (usher_rooms{state="stale"}) > 5 + 0.1 * max by (env, fleet) (usher_rooms{state="fresh"})
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Many rooms of {{ $labels.env }}/{{ $labels.fleet }} have stopped beating"
          description: "Check that the game servers run, that they reach usher, and that their key still works."

      - alert: UsherReaperBehind
        expr: max by (env, fleet) (usher_reaper_lag_seconds) > 15
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Deadlines in {{ $labels.env }}/{{ $labels.fleet }} wait for the reaper"
          description: "Events and counts come late. Check Redis's CPU, and look for a failing script in the front ends' logs."

      - alert: UsherWebhookBehind
        expr: max by (env, fleet) (usher_webhook_lag_seconds) > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The webhook of {{ $labels.env }}/{{ $labels.fleet }} is behind"
          description: "GET the fleet to see the receiver's last error, and mend the receiver or the URL before the oldest events are dropped."

      - alert: UsherNoCapacity
        expr: max by (env, fleet, region) (increase(usher_no_capacity_total{region!="(other)"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.env }}/{{ $labels.fleet }} found no capacity in {{ $labels.region }}"
          description: "The refusal names the cause. Add a machine to the region, raise max_processes, end a drain, or mend a deployment that does not start."

      - alert: UsherProcessesCrashing
        expr: max by (env, fleet, region, reason) (increase(usher_process_crashes_total[10m])) > 3
        labels: { severity: warning }
        annotations:
          summary: "Processes of {{ $labels.env }}/{{ $labels.fleet }} in {{ $labels.region }} end as {{ $labels.reason }}"
          description: "Read their ends with usher processes and usher logs. After a deploy, activate the version before it. If they were lost, check the machine."

      - alert: UsherWarmProcessesMissing
        expr: max by (env, fleet, region) (usher_missing_warm_processes) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.env }}/{{ $labels.fleet }} lacks warm processes in {{ $labels.region }}"
          description: "Players wait for cold starts. usher deployments shows the last failure. Add a machine, or raise max_processes."

      - alert: UsherMachineSilent
        expr: max by (region) (usher_machines{state="stale"}) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "A machine in {{ $labels.region }} is silent"
          description: "usher machines names it. Start its agent again, or mend its way to the front ends."

      - alert: UsherRegionLowOnPorts
        expr: max by (region) (usher_free_ports / (usher_free_ports + usher_used_ports)) < 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Region {{ $labels.region }} has under 10% of its ports free"
          description: "Add a machine to the region, or end the drain of one."

      - alert: UsherRegionLowOnCPU
        expr: max by (region) (usher_free_cpu_cores / (usher_free_cpu_cores + usher_used_cpu_cores)) < 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Region {{ $labels.region }} has under 10% of its CPU free"
          description: "Add a machine to the region, or end the drain of one."

      - alert: UsherRegionLowOnMemory
        expr: max by (region) (usher_free_memory_bytes / (usher_free_memory_bytes + usher_used_memory_bytes)) < 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Region {{ $labels.region }} has under 10% of its memory free"
          description: "Add a machine to the region, or end the drain of one."
