-- Takes an agent's reports of some of a fleet's processes.
--
-- Request  machine, and reports (internal/hosting/reports.go)
-- Reply    rulings: for each report its verdict, and next_report_ms, within which the next must come
-- Twice    the second run finds each process as reported
local operation = require("lib.operation")
local process_reports = require("hosting.lib.process_reports")

local SHORTEST_WAIT = 20

return operation.write(function(ctx, request)
  local rulings, interval = {}, ctx.settings.beat_interval_ms
  for i, report in ipairs(request.reports) do
    local verdict, soon = process_reports.take(ctx, request.machine, report)
    rulings[i] = { verdict = verdict, next_report_ms = math.max(SHORTEST_WAIT, math.min(interval, soon or interval)) }
  end
  return { rulings = rulings }
end)
