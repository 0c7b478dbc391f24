-- Whether a room's config has what a deployment's placeholders need.
--
-- A deployment's fills has, for each key that it names, required and one_line. Go reads the config, and gives
-- the kind of each value: "line", "lines" or "unusable" (internal/hosting/placeholder).
local configs = {}

-- Returns the refusal of a config, or nothing.
function configs.refusal(deployment, kinds)
  for key, need in pairs(deployment.fills or {}) do
    local kind = kinds and kinds[key]
    if not kind and need.required then
      return { "invalid_request", "config: has no " .. key .. ", which version " .. deployment.version .. " needs" }
    elseif kind == "unusable" or kind == "lines" and need.one_line then
      return { "invalid_request", "config." .. key .. ": holds a line break or a control character" }
    end
  end
  return nil
end

-- Reports whether a room's config would reach a process that started with no room. An app's server asks for it.
function configs.reach(ctx, deployment, p)
  return not deployment.fills and (p.beats or p.policy.follows or ctx.meta.app)
end

return configs
