package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agentsync/internal/api"
)

// InterruptedError says what became of a Write whose context ended.
type InterruptedError struct{ error }

// Write is Call for an operation that writes into the work tree. When the context ends it asks
// the node to stop, and still waits for the answer, so that no file changes after it has returned.
func Write[A, R any](ctx context.Context, c Client, op api.Op[A, R], args A) (R, error) {
	c.seesThrough = true
	result, err := Call(ctx, c, op, args)
	if _, lost := errors.AsType[lostNode](err); lost {
		err = fmt.Errorf("%w\nYour work tree may be half-written. If this has changed any file, run `agentsync take --undo`", err)
	}
	if err != nil && ctx.Err() != nil { // the node's errors arrive as text
		err = InterruptedError{errors.New(strings.ReplaceAll(err.Error(), context.Canceled.Error(), "it was interrupted"))}
	}
	return result, err
}
