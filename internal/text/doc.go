// Package text shortens, quotes and neutralises other people's words. It also decodes
// saved files, estimates tokens, and compares texts line by line, placing hunks as git does.
package text
