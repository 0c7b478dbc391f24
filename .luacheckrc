std = "lua51"
max_line_length = 120
read_globals = { "redis", "cjson", "KEY", "ARGV" }

files["bench/wrk"] = {
  std = "luajit",
  globals = { "init", "request", "response", "setup", "done", "sent", "wrk" },
}
