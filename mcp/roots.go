package mcp

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"agentsync/internal/git"
)

const (
	rootsTimeout = 2 * time.Second
	rootsKey     = "roots" // pairs a question in a result with its answer
)

// workspace returns the folder that a call is about. An editor starts its
// servers in the home folder or at the root, so outside git the client is asked.
// Since MCP 2026-07-28 a server sends no requests: it returns its question
// as the call's result, and the client calls again with the answer.
func workspace(ctx context.Context, request mcp.CallToolRequest, cwd string) (dir string, question *mcp.CallToolResult) {
	if !offersRoots(ctx) || git.Locate(cwd).InGit() {
		return cwd, nil
	}
	var listed *mcp.ListRootsResult
	switch answers := request.Params.InputResponses; {
	case !server.IsModernRequest(ctx):
		// The library could ask an older client for us, but has no deadline, and fails the call if the client does.
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		listed, _ = server.ServerFromContext(ctx).RequestRoots(ctx, mcp.ListRootsRequest{})
	case len(answers) == 0 && request.Params.RequestState == "":
		return "", server.NewInputRequestBuilder(rootsKey).Roots(rootsKey).ToolResult()
	default:
		listed = server.RootsResponse(answers, rootsKey)
	}
	if listed == nil {
		return cwd, nil
	}
	for _, root := range listed.Roots {
		if dir := folderOf(root.URI); filepath.IsAbs(dir) {
			return dir, nil
		}
	}
	return cwd, nil
}

func offersRoots(ctx context.Context) bool {
	if server.IsModernRequest(ctx) { // there is no handshake, so each request says
		return server.RequestProtocolInfoFromContext(ctx).ClientCapabilities.Roots != nil
	}
	session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	return ok && session.GetClientCapabilities().Roots != nil
}

// folderOf also takes the plain path that some clients give for a URI.
func folderOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	if withDrive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(withDrive) != "" {
		return filepath.Clean(withDrive)
	}
	return filepath.Clean(parsed.Path)
}
