package hathora

func buildRoutes() []route { return []route{} }
