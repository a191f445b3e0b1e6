//go:build !linux && !darwin

package landing

import "errors"

const renameExchange, renameNoReplace = 1, 2

func (workTree) renameWith(uint32, string, string) error { return errors.ErrUnsupported }
