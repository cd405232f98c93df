package middleware

import (
	"context"

	"github.com/structout/structout/internal/run/seam"
)

// FieldName names a place in a reply for a log, a span or a metric, without any of
// the model's text. loc is the Loc of a [structout.ErrorDetail] or a
// [structout.Repair], and ctx is the context that a run gave to one of its hooks.
//
// Keys are spelled as in the run's schemas. An index, the key of a map and a key
// that the model made up are each *, as in "rows.*.qty". The name ends where the
// schemas have no more to say, or after eight steps. It is empty for the root, and
// if ctx does not come from a run.
func FieldName(ctx context.Context, loc []any) string { return seam.FieldsFrom(ctx).Name(loc) }

// fieldPath is like [FieldName], but keeps the indexes of lists, as in "rows.17.qty".
func fieldPath(ctx context.Context, loc []any) string { return seam.FieldsFrom(ctx).Path(loc) }
