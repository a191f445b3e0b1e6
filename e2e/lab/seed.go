package lab

import (
	"fmt"
	"path/filepath"
)

// remote is the shop's origin, which is never contacted.
const remote = "https://example.com/acme/shop.git"

const cart = `package cart

type Item struct {
	Price int
	Qty   int
}

type Cart struct {
	Items []Item
}

func (c *Cart) Total() int {
	sum := 0
	for _, it := range c.Items {
		sum += it.Price
	}
	return sum
}

func Shipping(total int) int {
	if total > 5000 {
		return 0
	}
	return 499
}
`

// claudeState skips Claude Code's first-run questions.
const claudeState = `{
  "hasCompletedOnboarding": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["dummy-key"], "rejected": []},
  "projects": {%q: {"hasTrustDialogAccepted": true}}
}
`

const codexConfig = `model_provider = "mock"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
daemon_updates = false

[projects.%q]
trust_level = "trusted"
`

const openCodeConfig = `{
  "autoupdate": false,
  "share": "disabled",
  "model": "mock/model",
  "provider": {
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": "%s/v1", "apiKey": "dummy-key"},
      "models": {"model": {"limit": {"context": 100000, "output": 8000}}}
    }
  }
}
`

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "model": {"name": "gemini-2.5-pro"},
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}
}
`

func (l *Lab) origin() string { return filepath.Join(l.dir, "origin", "shop") }

// seed makes the repository that every host clones.
func (l *Lab) seed() {
	origin := l.bareHost("origin")
	origin.Write("shop/go.mod", "module example.com/shop\n\ngo 1.22\n")
	origin.Write("shop/cart/cart.go", cart)
	origin.Run("git", "init", "--initial-branch=main")
	origin.Run("git", "add", ".")
	origin.Run("git", "commit", "--message=Start the shop")
}

// Host adds a machine, with the agents set up and a clone of the shop.
func (l *Lab) Host(name string) *Host {
	h := l.bareHost(name)
	h.Run("git", "clone", l.origin(), ".")
	h.Run("git", "remote", "set-url", "origin", remote)
	h.Write(".claude.json", fmt.Sprintf(claudeState, h.Checkout))
	h.Write(".codex/config.toml", fmt.Sprintf(codexConfig, l.Model.url, h.Checkout))
	h.Write(".config/opencode/opencode.json", fmt.Sprintf(openCodeConfig, l.Model.url))
	h.Write(".gemini/settings.json", geminiSettings)
	return h
}
