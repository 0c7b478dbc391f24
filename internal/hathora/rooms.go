package hathora

func roomRoutes() []route { return []route{} }
