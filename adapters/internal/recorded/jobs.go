package recorded

import "agentsync/internal/model"

// Jobs are the commands that went on running when their call returned. An agent names
// each by a handle, and tells its result through a later call or notice. They live in a cursor.
type Jobs []Job

// Job is one of Jobs.
type Job struct {
	Handle  string        `json:"handle"`
	Command model.Command `json:"command"`
}

// mostJobs keeps a cursor small, since many jobs, such as servers, never report an end.
const mostJobs = 64

// Start remembers a command, and returns it marked as in the background.
func (j *Jobs) Start(handle string, command model.Command) model.Command {
	command = model.Command{CallID: command.CallID, Line: command.Line, Cwd: command.Cwd, Background: true}
	if j.Take(handle); handle != "" && command.Line != "" {
		*j = append((*j)[max(len(*j)-mostJobs+1, 0):], Job{handle, command})
	}
	return command
}

// Take forgets the command with a handle, and returns it.
func (j *Jobs) Take(handle string) (model.Command, bool) {
	job, known := model.Extract(j, func(job Job) bool { return job.Handle == handle })
	return job.Command, known
}
