-- The fleet's one store of kept values.
return require("lib.kept")(require("lib.keys"))
