package rawschema

// Format returns the check of the named format, or nil if it is unknown.
func Format(name string) func(string) bool {
	compiler := newCompiler()
	if err := compiler.AddResource(rootURL, map[string]any{"format": name}); err != nil {
		return nil
	}
	s, err := compiler.Compile(rootURL)
	if err != nil || s.Format == nil {
		return nil
	}
	check := s.Format.Validate
	return func(text string) bool { return check(text) == nil }
}
