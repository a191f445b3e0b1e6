package adapters

import "maps"

// MCPSetting registers the server in file, with any members of the agent's own.
func MCPSetting(file string, target Target, extra map[string]any) Setting {
	server := map[string]any{"command": target.Binary, "args": []string{"mcp"}}
	if len(target.Vars) > 0 {
		server["env"] = target.Vars
	}
	maps.Copy(server, extra)
	return Setting{
		Purpose: PurposeServer, File: file, Form: FormMember,
		Key: []string{"mcpServers", ServerName}, Value: server,
	}
}

// MCPSettingWithTimeout lets a call of the server's tools last that long, in the agent's unit, unless the user has said otherwise.
func MCPSettingWithTimeout(server Setting, timeout int64) Setting {
	server.Defaults = map[string]any{"timeout": timeout}
	return server
}
