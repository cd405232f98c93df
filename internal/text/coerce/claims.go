package coerce

// A Role is what becomes of a member whose key is a field's name in another spelling.
type Role uint8

const (
	// Fills means that the member gives the field its value.
	Fills Role = iota + 1
	// Repeats means that an earlier member in another spelling has filled the field.
	// The two values must be equal, as those of a repeated key must.
	Repeats
	// Shadowed means that the object also has the exact name, so the member is an unknown one.
	Shadowed
)

// Claims decides which member of one object fills a field, once [Names] has said
// which field a key means: the exact name wherever it stands, or else the first other
// spelling. F identifies a field, and V is a member's value. The zero Claims is ready to use.
type Claims[F comparable, V any] struct {
	// The first few claims are kept in an array, which spares most objects a map.
	first [8]struct {
		field F
		value V
	}
	count int
	rest  map[F]V
}

// Judge returns the role of the next member that spells field in another way.
// hasExact says whether the object has the field under its exact name.
// If the role is [Repeats], first is the value that filled the field.
func (c *Claims[F, V]) Judge(field F, hasExact bool) (role Role, first V) {
	for i := range c.count {
		if c.first[i].field == field {
			return Repeats, c.first[i].value
		}
	}
	first, isFilled := c.rest[field]
	switch {
	case isFilled:
		return Repeats, first
	case hasExact:
		return Shadowed, first
	}
	return Fills, first
}

// Fill records that a member with the role [Fills] has given field its value.
func (c *Claims[F, V]) Fill(field F, value V) {
	if c.count < len(c.first) {
		c.first[c.count].field, c.first[c.count].value = field, value
		c.count++
		return
	}
	if c.rest == nil {
		c.rest = map[F]V{}
	}
	c.rest[field] = value
}
