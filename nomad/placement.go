package nomad

func (j *Job) place(Amendment) {}
