// Package prose finds and repairs JSON as models write it: amid sentences, fences,
// reasoning and the markup of tool calls. It knows nothing of Go types or schemas,
// and leaves the choice between candidates to its caller. Package jsontree reads
// the valid JSON that comes out. docs/repair.md describes the rules for users.
//
// The package has three parts.
//
// A [Finder] walks a whole reply and returns each [Candidate]. Start reading at
// finder.go, and then scanner.go, which passes over the text between values. A
// [StreamFinder] uses the same scanner on a reply that is still arriving.
//
// A [Repairer] rewrites one value as valid JSON, or says why it cannot. Start at
// repairer.go; repairer_run.go is its hot loop. The backslash files decide whether the
// \t in "\times" is a tab.
//
// [CheckStrings] looks into valid JSON for strings that are probably not what the
// model meant. Start at damage.go.
//
// Most functions here are heuristics, and each shows the reply that it is for.
// They keep to three rules:
//
//   - Text with two readings is refused, and never guessed at.
//   - A Repairer gives the same output however its text is cut into chunks. So a
//     rule that needs more text says so and waits, since output is never taken back.
//   - A rule looks only a bounded way to each side, so that time stays linear.
package prose
