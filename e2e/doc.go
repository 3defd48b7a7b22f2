// Package e2e tests the real c4o binary on the real OpenCode hosts under a scripted model.
package e2e
