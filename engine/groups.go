package engine

// Group names a set of permissions.
type Group string

// Players is the group that a newcomer is in.
const Players Group = "player"
