package mcp

import (
	"bufio"
	"errors"
)

// maxRequest is far above any tool's limits, which give the better errors.
const maxRequest = 16 << 20

// cappedLines drops the end of a line that is too long, so that it fails to
// parse and the next request is served.
type cappedLines struct {
	in      *bufio.Reader
	length  int // of the line so far
	pending []byte
}

func (c *cappedLines) Read(into []byte) (int, error) {
	for len(c.pending) == 0 {
		piece, err := c.in.ReadSlice('\n')
		if c.length += len(piece); c.length <= maxRequest {
			c.pending = piece
		} else if err == nil {
			c.pending = piece[len(piece)-1:]
		}
		if err == nil {
			c.length = 0
		} else if !errors.Is(err, bufio.ErrBufferFull) && len(c.pending) == 0 {
			return 0, err
		}
	}
	count := copy(into, c.pending)
	c.pending = c.pending[count:]
	return count, nil
}
