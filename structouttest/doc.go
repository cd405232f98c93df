// Package structouttest helps to test code that uses structout, together with
// the models of package fake.
//
// # Assertions
//
// [AssertValue], [AssertErrors], [AssertTold] and [AssertLossless] each check
// one thing, and show what it takes to see why it failed. They mark the test as
// failed and let it go on.
//
// # Golden files and recordings
//
// [GoldenSchema], [GoldenRequest] and [GoldenConversation] compare with a file,
// so that any change to what a model reads shows in review. [Recorded] replays
// what a real model said. Environment variables write the files, so that no
// flag can clash with one of yours:
//
//	STRUCTOUT_UPDATE=1 go test ./...   # golden files
//	STRUCTOUT_RECORD=1 go test ./...   # recordings; this calls the provider
//
// Credentials are removed from these files, and from the conversations that a failure
// shows.
//
// # Evals
//
// [AssertExact] and [AssertAccuracy] hold a report of package eval to a threshold,
// and [AssertNoWorse] to a stored report.
//
// # Specs
//
// [RunSpecs] runs tests that are written in JSON, and so can be shared with
// other languages. [SpecSchema] is the format's JSON Schema.
//
// # Adapters
//
// [RunConformance] checks that a [chat.Model] keeps the contract of that interface.
package structouttest
