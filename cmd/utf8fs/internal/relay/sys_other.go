//go:build !linux

package relay

const pathOnly = 0 // no server runs here
