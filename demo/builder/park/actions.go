package park

import (
	"github.com/peerfray/peerfray/engine"
)

// Style is a kind of surface or edge, and its price for one tile.
type Style struct {
	Name  string
	Price int64
}

// The prices of one tile.
const (
	LandPrice = 150
	EdgePrice = 100
)

// Keep stands for a style, and leaves a tile's own.
const Keep = 0xFF

const noEdge = 0

// The styles. A tile starts with the first of each.
var (
	Surfaces = []Style{{"grass", 10}, {"sand", 20}, {"dirt", 5}, {"rock", 30}, {"water", 60}, {"ice", 50}, {"flowers", 80}}
	Edges    = []Style{{"none", EdgePrice}, {"wood", EdgePrice}, {"brick", EdgePrice}, {"hedge", EdgePrice}}
)

// Restyle changes the surface, the edge or both of every owned tile in an area.
type Restyle struct {
	Area          Area
	Surface, Edge uint8
}

var (
	errUnknownStyle = &engine.Refusal{Code: "unknown_style", Message: "there is no such style"}
	errNotOwned     = &engine.Refusal{Code: "not_owned", Message: "the park owns none of it"}
	errNotForSale   = &engine.Refusal{Code: "not_for_sale", Message: "none of it is for sale"}
)

func (p *Park) usable(tile int) bool { return p.Sandbox || p.Owned[tile] != 0 }

// quoteRestyle gives the number of tiles that would change as its data.
func (p *Park) quoteRestyle(_ engine.Context, r Restyle) (engine.Quote, error) {
	if r.Surface != Keep && int(r.Surface) >= len(Surfaces) || r.Edge != Keep && int(r.Edge) >= len(Edges) {
		return engine.Quote{}, errUnknownStyle
	}
	var cost int64
	usable, changed := 0, 0
	for tile := range p.tiles(r.Area) {
		if !p.usable(tile) {
			continue
		}
		newSurface, newEdge := changes(p.Surfaces[tile], r.Surface), changes(p.Edges[tile], r.Edge)
		if newSurface {
			cost += Surfaces[r.Surface].Price
		}
		if newEdge && p.showsChange(tile, r) {
			cost += Edges[r.Edge].Price
		}
		if usable++; newSurface || newEdge {
			changed++
		}
	}
	if usable == 0 {
		return engine.Quote{}, errNotOwned
	}
	return engine.Quote{Cost: cost, Category: "landscaping", Position: p.middle(r.Area), Data: changed}, nil
}

func changes(current, wanted uint8) bool { return wanted != Keep && wanted != current }

// showsChange reports whether a tile's new edge can be seen, or the edge that it loses could be.
// An edge is drawn only where it meets another, or the end of the map.
func (p *Park) showsChange(tile int, r Restyle) bool {
	x, y := int32(tile%p.Size), int32(tile/p.Size)
	area, whole := p.clamp(r.Area), p.whole()
	for _, side := range [...][2]int32{{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}} {
		if !whole.holds(side) {
			return true
		}
		next := int(side[1])*p.Size + int(side[0])
		if r.Edge == noEdge {
			if p.Edges[next] != p.Edges[tile] {
				return true
			}
		} else if p.Edges[next] != r.Edge && (!area.holds(side) || !p.usable(next)) {
			return true
		}
	}
	return false
}

func (p *Park) restyle(_ engine.Context, r Restyle) {
	for tile := range p.tiles(r.Area) {
		if p.usable(tile) && r.Surface != Keep {
			p.Surfaces[tile] = r.Surface
		}
		if p.usable(tile) && r.Edge != Keep {
			p.Edges[tile] = r.Edge
		}
	}
}

func (p *Park) forSale(a Area) (tiles int) {
	for tile := range p.tiles(a) {
		tiles += int(1 - p.Owned[tile])
	}
	return tiles
}

func (p *Park) quotePurchase(_ engine.Context, a Area) (engine.Quote, error) {
	tiles := p.forSale(a)
	if tiles == 0 {
		return engine.Quote{}, errNotForSale
	}
	return engine.Quote{Cost: int64(tiles) * LandPrice, Category: "land", Position: p.middle(a), Data: tiles}, nil
}

func (p *Park) buy(_ engine.Context, a Area) {
	p.OwnedTiles += p.forSale(a)
	for tile := range p.tiles(a) {
		p.Owned[tile] = 1
	}
}

func (g *Game) quoteDevelopment(p *Park, _ engine.Context, r Restyle) (engine.Quote, error) {
	quote := engine.Quote{Category: "development", Position: p.middle(r.Area)}
	if p.forSale(r.Area) > 0 {
		quote.Steps = append(quote.Steps, g.Buy.With(r.Area))
	}
	quote.Steps = append(quote.Steps, g.Restyle.With(r))
	return quote, nil
}
