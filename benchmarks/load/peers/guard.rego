# The usual first attempt at a guard: five regular expressions for git.
package guard

patterns := [
	`git\s+push\b.*(--force|\s-f\b)`,
	`git\s+push\b.*(--delete|\s:\S)`,
	`git\s+reset\b.*--hard`,
	`git\s+(rebase|filter-branch|commit\b.*--amend)`,
	`git\s+\S+.*--no-verify`,
]

judge(command) := "needs_approval" if {
	some pattern in patterns
	regex.match(pattern, command)
} else := "allow"

verdict := judge(input.command)

verdicts := [judge(request.command) | some request in input.requests]
