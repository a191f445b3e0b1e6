package rpc

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processesIn counts those that have ever been in a job.
func processesIn(t *testing.T, job windows.Handle) uint32 {
	var accounts struct {
		_     [4]int64
		_     uint32
		total uint32
		_     [2]uint32
	}
	err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return accounts.total
}

func TestTheNodeLeavesAJobThatLetsIt(t *testing.T) {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		err = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	if err != nil {
		t.Fatal(err)
	}
	program, _ := os.Executable()
	for limit, stays := range map[uint32]bool{0: true, windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK: false} {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = limit
		_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		if err != nil {
			t.Fatal(err)
		}
		before := processesIn(t, job)
		process, err := startDetached([]string{program, "-test.run=^$"}, os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
		if err != nil {
			t.Fatalf("with the limit %#x: %v", limit, err)
		}
		_, _ = process.Wait()
		if stayed := processesIn(t, job) > before; stayed != stays {
			t.Errorf("with the limit %#x: stayed in the job: %t", limit, stayed)
		}
	}
}
