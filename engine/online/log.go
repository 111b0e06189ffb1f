package online

import (
	"context"
	"log/slog"
	"slices"
)

// errorsOnly is the log of a peer that was given none. It passes errors, which are bugs that a
// developer must hear of, to whatever the default logger is at the time.
type errorsOnly struct {
	derivations []func(slog.Handler) slog.Handler
}

func (errorsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError && slog.Default().Enabled(ctx, level)
}

func (h errorsOnly) Handle(ctx context.Context, record slog.Record) error {
	handler := slog.Default().Handler()
	for _, derive := range h.derivations {
		handler = derive(handler)
	}
	return handler.Handle(ctx, record)
}

func (h errorsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return h.with(func(base slog.Handler) slog.Handler { return base.WithAttrs(slices.Clone(attrs)) })
}

func (h errorsOnly) WithGroup(name string) slog.Handler {
	return h.with(func(base slog.Handler) slog.Handler { return base.WithGroup(name) })
}

func (h errorsOnly) with(derive func(slog.Handler) slog.Handler) slog.Handler {
	return errorsOnly{append(slices.Clip(h.derivations), derive)}
}
