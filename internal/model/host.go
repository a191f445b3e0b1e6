package model

// Host is a node's presence in a shared project. It is written again at intervals.
type Host struct {
	Version string `json:"version"`
	Online  bool   `json:"online"`
	Level   Level  `json:"level"`
	Code    bool   `json:"code,omitempty"`
}

// trim states the terms that hold for those who get this form.
func (h Host) trim(out Outlet) (Host, bool) {
	h.Level, h.Code = out.Share().Level, out.Share().Code
	return h, true
}

// LoginFiles are the paths of what a stock NATS server may ask for.
type LoginFiles struct {
	Creds string `json:"creds,omitempty"`
	NKey  string `json:"nkey,omitempty"`
	CA    string `json:"ca,omitempty"`
	Cert  string `json:"cert,omitempty"`
	Key   string `json:"key,omitempty"`
}
