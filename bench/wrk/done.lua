-- Appended to each script: prints what wrk.go reads. A script counts its requests in "sent".
local only_thread

function setup(thread)
  only_thread = thread
end

function done(summary)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print(
    ("RESULT %d %d %d %d %d"):format(only_thread:get("sent"), summary.requests, errors.status, broken, summary.duration)
  )
end
