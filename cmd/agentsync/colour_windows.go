package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableColour asks the console to understand escape sequences.
func enableColour(file *os.File) bool {
	var mode uint32
	handle := windows.Handle(file.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
