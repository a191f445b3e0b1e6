package kv

// Muted says of each branch and session that a mute names whether it is muted now.
func (v *View) Muted(project string) map[string]bool {
	muted := map[string]bool{}
	for _, mute := range Mutes.Values(v, project) {
		muted[mute.Target] = !mute.Off && mute.Target != ""
	}
	return muted
}
