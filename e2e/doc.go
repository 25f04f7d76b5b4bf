// Package e2e tests the built programs from outside, on a real Nomad. It has only tests.
package e2e
