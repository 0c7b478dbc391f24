package hathora

func discoveryRoutes() []route { return []route{} }
