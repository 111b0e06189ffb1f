package replay_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
)

func open(game *engine.Game, file []byte) (*replay.Replay, error) {
	return replay.Open(game, bytes.NewReader(file), int64(len(file)))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("wanted %q, and got %v", want, err)
	}
}

// offsetsOf returns where each block starts, and lastly where the empty one does.
func offsetsOf(file []byte) []int {
	offsets := []int{bytes.IndexByte(file, '\n') + 1}
	for i, block := range replay.Blocks(file) {
		offsets = append(offsets, offsets[i]+replay.BlockPrefix+len(block))
	}
	return offsets
}

// checkpointsOf returns their places among a file's blocks.
func checkpointsOf(file []byte) (places []int) {
	for i, block := range replay.Blocks(file) {
		if i > 0 && block[0] == replay.CheckpointBlock {
			places = append(places, i)
		}
	}
	return places
}

// meter counts what is read of a file, and fails while it has an error.
type meter struct {
	io.ReaderAt
	bytes int
	err   error
}

func (m *meter) ReadAt(into []byte, offset int64) (int, error) {
	if m.bytes += len(into); m.err != nil {
		return 0, m.err
	}
	return m.ReaderAt.ReadAt(into, offset)
}

func TestOpeningAndSeekingReadLittle(t *testing.T) {
	g, file := newFarm(), farmFile(t)
	whole, err := replay.Read(g.Game, file)
	ok(t, err)
	disk := &meter{ReaderAt: bytes.NewReader(file)}
	r, err := replay.Open(g.Game, disk, int64(len(file)))
	if ok(t, err); disk.bytes > len(file)/10 || r.Length != whole.Length || r.Cut || r.Checkpoints() != whole.Checkpoints() {
		t.Errorf("%d of %d bytes gave %v and %d checkpoints", disk.bytes, len(file), r.Length, r.Checkpoints())
	}
	player, err := r.Play()
	ok(t, err)
	for at := r.Length; at > 0; at -= 7 * time.Second {
		disk.bytes = 0
		if ok(t, player.Seek(at)); disk.bytes > len(file)/4 {
			t.Errorf("a seek to %v read %d of %d bytes", at, disk.bytes, len(file))
		}
	}

	disk.err = io.EOF // which must not pass for the end of the replay
	wantError(t, player.Advance(r.Length), "cannot read the replay at byte")
	wantError(t, player.Seek(r.Length/2), "cannot read the replay at byte")
	_, err = r.Verify()
	wantError(t, err, "cannot read the replay at byte")
	disk.err = nil
	ok(t, player.Seek(r.Length/2), player.Advance(r.Length))
}

type recording struct {
	game *engine.Game
	file []byte
}

// bothFormats returns a short closed file of the first format, and one of the newest.
func bothFormats(t *testing.T) []recording {
	race := newRace(1)
	file, _ := record(t, race, false)
	return []recording{{newFair().Game, sample(t, "1-refilled.replay")}, {race.Game, file}}
}

func TestZerosFromAnywhereToTheEndCountAsACut(t *testing.T) {
	for _, whole := range bothFormats(t) {
		offsets := offsetsOf(whole.file)
		var starts []int
		for at := offsets[2]; at < len(whole.file); at += 211 {
			starts = append(starts, at)
		}
		for at := offsets[5]; at < offsets[6]; at++ { // every byte of a block
			starts = append(starts, at)
		}
		for _, at := range append(starts, len(whole.file)-replay.BlockPrefix, len(whole.file)-1) {
			zeroed := slices.Concat(whole.file[:at], make([]byte, len(whole.file)-at+at%2*100_000))
			// Zeros that were there anyway are not lost.
			cut, err := replay.Read(whole.game, whole.file[:len(whole.file)-len(bytes.TrimLeft(whole.file[at:], "\x00"))])
			ok(t, err)
			r, err := open(whole.game, zeroed)
			if err != nil || !r.Cut || r.Length != cut.Length {
				t.Fatalf("%.17s with zeros from byte %d should last %v: %v", whole.file, at, cut.Length, err)
			}
			player, playing := r.Play()
			_, verifying := r.Verify()
			ok(t, playing, verifying, player.Advance(time.Hour))
		}
		if r, err := open(whole.game, slices.Concat(whole.file, make([]byte, 100))); err != nil || r.Cut {
			t.Errorf("zeros after the end gave %v", err)
		}
	}
}

func TestDamageIsNotTakenForACut(t *testing.T) {
	for _, whole := range bothFormats(t) {
		offsets := offsetsOf(whole.file)
		start, end := offsets[5], offsets[6]
		for name, damage := range map[string]func(file []byte) []byte{
			"zeros in a block":      func(file []byte) []byte { clear(file[start+replay.BlockPrefix+1 : end]); return file },
			"zeros for many blocks": func(file []byte) []byte { clear(file[start:offsets[9]]); return file },
			"zeros but for a byte": func(file []byte) []byte {
				clear(file[start:])
				return append(append(file, make([]byte, 200_000)...), 1)
			},
			"a change before a cut": func(file []byte) []byte { file[start+replay.BlockPrefix+1]++; file[end-2] |= 1; return file[:end] },
			"a block beyond the limit": func(file []byte) []byte {
				file[start] = 0xff
				binary.BigEndian.PutUint32(file[start+8:], crc32.ChecksumIEEE(file[start:start+8]))
				return file
			},
		} {
			t.Run(name, func(t *testing.T) {
				file, want := damage(bytes.Clone(whole.file)), fmt.Sprintf("damaged in the block at byte %d:", start)
				_, err := replay.Read(whole.game, file)
				wantError(t, err, want)
				r, err := open(whole.game, file)
				if err == nil {
					_, err = r.Verify()
				}
				wantError(t, err, want)
			})
		}
	}
}

func TestPlaybackGoesUpToDamageAndASeekBeyondIt(t *testing.T) {
	g, file := newFarm(), bytes.Clone(farmFile(t))
	at := offsetsOf(file)[checkpointsOf(file)[1]+5]
	file[at+replay.BlockPrefix+1]++
	r, err := open(g.Game, file)
	ok(t, err)
	player, err := r.Play()
	ok(t, err)
	for err == nil && player.Position() < r.Length {
		err = player.Advance(100 * time.Millisecond)
	}
	wantError(t, err, fmt.Sprintf("damaged in the block at byte %d:", at))
	before, err := open(g.Game, file[:at])
	if ok(t, err); (before.Length - player.Position()).Abs() > time.Second {
		t.Errorf("it stopped at %v, and is whole up to %v", player.Position(), before.Length)
	}
	ok(t, player.Seek(r.Length))
}

// The blocks here are changed, and then given checksums that agree.
func TestVerifyMakesEachCheckpointAndTheIndexAgain(t *testing.T) {
	g, file := newFarm(), farmFile(t)
	checkpoint, index := checkpointsOf(file)[0], len(replay.Blocks(file))-1
	for name, forgery := range map[string]struct {
		block, fromEnd int
		want           string
	}{
		"a value":    {checkpoint, 2, fmt.Sprintf("the checkpoint at byte %d differs", offsetsOf(file)[checkpoint])},
		"the state":  {checkpoint, len(replay.Blocks(file)[checkpoint]) - 20, "the checkpoint at byte"},
		"the length": {index, 6, "the index does not agree"},
	} {
		t.Run(name, func(t *testing.T) {
			blocks := replay.Blocks(file)
			blocks[forgery.block][len(blocks[forgery.block])-forgery.fromEnd] ^= 2
			r, err := open(g.Game, replay.File(replay.Newest, append(blocks, nil)...))
			ok(t, err)
			_, err = r.Verify()
			wantError(t, err, forgery.want)
		})
	}
}

func TestVerifyingTellsItsProgressAndCanBeStopped(t *testing.T) {
	r, err := open(newFarm().Game, farmFile(t))
	ok(t, err)
	var last time.Duration
	enough := errors.New("enough")
	_, err = r.VerifyWithProgress(func(position time.Duration) error {
		if last = position; position > r.Length/2 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || last > r.Length*3/4 {
		t.Errorf("it went on to %v of %v: %v", last, r.Length, err)
	}
}

func TestCheckpointsAreSpacedByTheirSize(t *testing.T) {
	const stateSize = 100 << 10
	g := newFarm()
	engine.NewState(g.Game, "field", engine.Hooks[[]byte]{New: func() []byte { return make([]byte, stateSize) }})
	sim := enginetest.New(g.Game, enginetest.Options{})
	peers, err := sim.Start("a")
	ok(t, err)
	var file bytes.Buffer
	recorder, err := replay.Record(peers[0].Match, &file)
	ok(t, err)
	for file.Len() < 30*stateSize {
		ok(t, g.hay.Send(peers[0].Match, make([]byte, stateSize/4)), sim.Run(20*time.Millisecond), recorder.Flush())
	}
	if ok(t, recorder.Close()); len(checkpointsOf(file.Bytes())) != 3 {
		t.Errorf("the checkpoints are at %v", checkpointsOf(file.Bytes()))
	}
}

func TestCheckpointsForgetEntitiesThatHaveGone(t *testing.T) {
	g := newFarm()
	sim := enginetest.New(g.Game, enginetest.Options{Rate: 5})
	peers, err := sim.Start("a")
	ok(t, err)
	var file bytes.Buffer
	m := peers[0].Match
	recorder, err := replay.Record(m, &file)
	ok(t, err)
	for range 400 {
		id, _, err := g.hens.Spawn(m, 1<<60)
		ok(t, err, sim.Run(200*time.Millisecond))
		_, err = g.hens.Despawn(m, id)
		ok(t, err, g.hay.Send(m, make([]byte, 1000)), recorder.Flush())
	}
	blocks, places := replay.Blocks(file.Bytes()), checkpointsOf(file.Bytes())
	if second, last := len(blocks[places[1]]), len(blocks[places[len(places)-1]]); len(places) < 3 || last > second*5/4 {
		t.Errorf("%d checkpoints grew from %d to %d bytes", len(places), second, last)
	}
}

// FuzzCheckpointAndIndex gets past the checksums: its input replaces one of the two in a real file.
func FuzzCheckpointAndIndex(f *testing.F) {
	g, file := newFarm(), farmFile(f)
	blocks, checkpoint := replay.Blocks(file), checkpointsOf(file)[0]
	places := map[bool]int{true: checkpoint, false: len(blocks) - 1}
	for first, place := range places {
		f.Add(first, blocks[place])
	}
	f.Fuzz(func(t *testing.T, first bool, block []byte) {
		changed := append(slices.Clone(blocks), nil)
		if changed[places[first]] = block; first {
			changed = changed[:checkpoint+20]
		}
		r, err := open(g.Game, replay.File(replay.Newest, changed...))
		if err != nil {
			return
		}
		_, verifying := r.Verify()
		player, playing := r.Play()
		if playing == nil {
			playing = player.Seek(r.Length)
			for range player.Match.Poll() {
			}
		}
		if verifying == nil && playing != nil {
			t.Fatalf("it verifies, and a seek fails: %v", playing)
		}
	})
}
