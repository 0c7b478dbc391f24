-- The one store of kept values that belong to no fleet.
return require("lib.kept")(require("lib.global_keys"))
