package client

// Saving says whether the park would outlive this player's page.
type Saving struct {
	// Unsaved says that the latest change is in no save file and no download.
	Unsaved bool
	// Problem says why nobody is keeping a save file, or is empty if somebody is.
	Problem string
}

// Saving goes by what the players who keep a save file report. A crashed one counts until it has
// left, though its file no longer takes in new changes.
func (c *Client) Saving() Saving {
	savedAt, problem := c.downloadedAt, "Nobody is saving this park."
	kept := false
	for player, save := range c.game.Saves.Others(c.match) {
		if savedAt = max(savedAt, save.Value.Index); save.Value.Failed {
			problem = player.Name + " cannot write its save file."
		} else {
			kept = true
		}
	}
	if kept {
		problem = ""
	}
	return Saving{Unsaved: savedAt < c.changedAt, Problem: problem}
}

// Download returns a save for the player to keep, or nil after a notice.
func (c *Client) Download() []byte {
	save, err := c.match.Save()
	if c.Sent(0, err); err != nil {
		return nil
	}
	c.downloadedAt = c.match.Index()
	return save
}
