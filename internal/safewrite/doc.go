// Package safewrite is the guard that the product's own writes pass. It refuses agents'
// stores and the folders of attachments, however reached. It also sets damaged files aside.
package safewrite
