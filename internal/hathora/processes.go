package hathora

func processRoutes() []route { return []route{} }
