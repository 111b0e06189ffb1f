package online

// download is the state that is on its way, as the peer has it and as the game was last told.
type download struct{ now, told progress }

type progress struct{ arrived, size int }

// reportProgress runs outside the lock, so that the game's function may call the match.
func (d *driver) reportProgress() {
	now, told := d.download.now, d.download.told
	if now == told {
		return
	}
	if d.download.told = now; now.size > 0 {
		d.options.Progress(now.arrived, now.size)
	}
}
