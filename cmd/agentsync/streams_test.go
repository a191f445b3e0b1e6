package main

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestAnInterruptEndsAReadOfStandardInput(t *testing.T) {
	stdin, typist := io.Pipe()
	defer typist.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(typist, "half a mess") // returns once it is being read
		interrupt()
	}()
	if read, err := readAll(ctx, stdin, 100); !errors.Is(err, context.Canceled) || read != nil {
		t.Fatalf("read %q, with the error %v", read, err)
	}
}

func TestOutputThatIsNotWrittenIsAnError(t *testing.T) {
	full := errors.New("no space left")
	disk, stdout := io.Pipe()
	disk.CloseWithError(full)
	for _, asJSON := range []bool{false, true} {
		a := newApp(nil, stdout, io.Discard)
		a.json = asJSON
		err := show(a, "A message.", func(words string) { _, _ = io.WriteString(a.page.Out, words) })
		if !errors.Is(err, full) {
			t.Errorf("as JSON %v: the error is %v", asJSON, err)
		}
	}
}
