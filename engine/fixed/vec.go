package fixed

// Vec2 is a position, a velocity or a direction in a plane.
type Vec2 struct{ X, Y Num }

// Direction returns the vector of length one at an angle from the X axis, towards the Y axis.
func Direction(angle Num) Vec2 { return Vec2{Cos(angle), Sin(angle)} }

// Add returns v + w.
func (v Vec2) Add(w Vec2) Vec2 { return Vec2{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec2) Sub(w Vec2) Vec2 { return Vec2{v.X - w.X, v.Y - w.Y} }

// Scale returns v times k.
func (v Vec2) Scale(k Num) Vec2 { return Vec2{v.X.Mul(k), v.Y.Mul(k)} }

// Dot returns the dot product.
func (v Vec2) Dot(w Vec2) Num { return v.X.Mul(w.X) + v.Y.Mul(w.Y) }

// Cross returns the signed area of the parallelogram. It is positive if w is less than half a turn on from v.
func (v Vec2) Cross(w Vec2) Num { return v.X.Mul(w.Y) - v.Y.Mul(w.X) }

// Length returns the length, even where its square would not fit a Num.
func (v Vec2) Length() Num { return length(v.X, v.Y) }

// Distance returns the length of v - w.
func (v Vec2) Distance(w Vec2) Num { return v.Sub(w).Length() }

// Unit returns v at length one, or zero if v is.
func (v Vec2) Unit() Vec2 { return v.rescale(One, v.Length()) }

// Limit returns v, shortened if it is longer than greatest.
func (v Vec2) Limit(greatest Num) Vec2 {
	if length := v.Length(); length > greatest {
		return v.rescale(greatest, length)
	}
	return v
}

func (v Vec2) rescale(to, from Num) Vec2 { return Vec2{v.X.mulDiv(to, from), v.Y.mulDiv(to, from)} }

// Angle returns the angle from the X axis towards the Y axis, from -Pi to Pi.
func (v Vec2) Angle() Num { return Atan2(v.Y, v.X) }

// Rotate returns v turned from the X axis towards the Y axis.
func (v Vec2) Rotate(angle Num) Vec2 {
	sin, cos := Sin(angle), Cos(angle)
	return Vec2{v.X.Mul(cos) - v.Y.Mul(sin), v.X.Mul(sin) + v.Y.Mul(cos)}
}

// Vec3 is a position, a velocity or a direction in space.
type Vec3 struct{ X, Y, Z Num }

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v times k.
func (v Vec3) Scale(k Num) Vec3 { return Vec3{v.X.Mul(k), v.Y.Mul(k), v.Z.Mul(k)} }

// Dot returns the dot product.
func (v Vec3) Dot(w Vec3) Num { return v.X.Mul(w.X) + v.Y.Mul(w.Y) + v.Z.Mul(w.Z) }

// Cross returns the cross product.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{v.Y.Mul(w.Z) - v.Z.Mul(w.Y), v.Z.Mul(w.X) - v.X.Mul(w.Z), v.X.Mul(w.Y) - v.Y.Mul(w.X)}
}

// Length returns the length, even where its square would not fit a Num.
func (v Vec3) Length() Num { return length(v.X, v.Y, v.Z) }

// Distance returns the length of v - w.
func (v Vec3) Distance(w Vec3) Num { return v.Sub(w).Length() }

// Unit returns v at length one, or zero if v is.
func (v Vec3) Unit() Vec3 { return v.rescale(One, v.Length()) }

// Limit returns v, shortened if it is longer than greatest.
func (v Vec3) Limit(greatest Num) Vec3 {
	if length := v.Length(); length > greatest {
		return v.rescale(greatest, length)
	}
	return v
}

func (v Vec3) rescale(to, from Num) Vec3 {
	return Vec3{v.X.mulDiv(to, from), v.Y.mulDiv(to, from), v.Z.mulDiv(to, from)}
}
