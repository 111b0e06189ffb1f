package rules

// Panic is one that a game's rule or hook has raised.
type Panic struct {
	Rule    string // which one, such as "lay.Execute"
	Message string
	Stack   string
}
