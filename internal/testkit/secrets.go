package testkit

import "strings"

// Secret is a made-up secret in the kind of text that holds one.
type Secret struct {
	Text  string
	Value string // the part that must not leave
}

// Secrets returns a corpus. It is assembled here, so that no scanner takes this file for a leak.
func Secrets() []Secret {
	const mixed, upper, hex = "q7Zr4Xk9Wm2Vb8Nc3Lp6Ht5Jd1Fg0Sy", "Q7ZR4XK6WM2VB3NC", "9f4e1c7ab2d6035e8c1f7a4b9d2e6c30"
	var all []Secret
	for _, parts := range [][3]string{
		{"AK" + "IA", upper, ""},
		{"aws_secret_access_key = ", mixed + "/a+B8kd02", ""},
		{"AI" + "za", mixed + "Ab12", ""},
		{"ya29.", mixed, ""},
		{"gh" + "p_", mixed + "Ab123", ""},
		{"github_" + "pat_", mixed + "_" + mixed, ""},
		{"gl" + "pat-", mixed[:20], ""},
		{"sk-" + "ant-api03-", mixed, ""},
		{"sk-" + "proj-", mixed, ""},
		{"sk_" + "live_", mixed[:24], ""},
		{"xo" + "xb-1234567890-", mixed, ""},
		{"https://hooks.slack" + ".com/services/T000/B000/", mixed, ""},
		{"npm" + "_", mixed + "Ab123", ""},
		{"hf" + "_", mixed, ""},
		{"SG" + ".", mixed[:22] + "." + mixed, ""},
		{"ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", mixed, ""},
		{"SU", strings.Repeat(upper, 4)[:56], ""},
		{"agentsync1_", mixed, ""},
		{"-----BEGIN OPENSSH " + "PRIVATE KEY-----\n", mixed, "\n-----END OPENSSH PRIVATE KEY-----"},
		{"-----BEGIN RSA " + "PRIVATE KEY-----\n", mixed + "cut", ""},
		{"postgres://app:", "plum-tree", "@db.example/shop"},
		{"redis://:", "p@ss-w0rd", "@cache.example"},
		{"https://", hex, "@git.example/shop.git"},
		{"https://blob.example/a?sv=1&sig=", mixed, "&x=1"},
		{"Authorization: Bearer ", mixed, ""},
		{"curl -u ann:", "pear-tree", " https://api.example"},
		{"DB_PASSWORD=", "swordfish", ""},
		{"export STRIPE_SECRET_KEY='", "fig and lime", "'"},
		{`{"api_key": "`, hex, `"}`},
		{`password := "`, "correct horse", `"`},
		{"client_secret: ", "a1b2c3d4e5", ""},
		{"AccountName=shop;AccountKey=", mixed + "==", ";"},
		{"mysql --password ", "quince-tree", ""},
		{"the password is ", "hunter22", ""},
		{"PASS=", "damson", ""},
		{"MAILER_KEY=", hex, ""},
		{"aws_secret_access_key=", "/" + mixed + "+aB8kd02", ""},
		{"password\t=\t", "gr33ngage", ""},
		{"DB_PASSWORD=", "ab;cd&medlar", ""},
		{"Server=db;Password=", "mulberry", ";"},
		{"password: ", "elderberry", "\n"},
		{"<password>", "sloe and rowan", "</password>"},
		{"amqp://app:", "kiwi/lychee", "@queue.example"},
		{"mysql -u root -p", "tamarind", " shop"},
		{"docker login -u ann -p ", "persimmon", ""},
		{"//registry.example/:_authToken=", hex, ""},
	} {
		all = append(all, Secret{Text: parts[0] + parts[1] + parts[2], Value: parts[1]})
	}
	return all
}
