# Recursive deletes. Inside the project and in temporary folders they are everyday work.
package acs

deny contains {
	"rule": "recursive_delete_outside_project",
	"reason": sprintf(
		"`%s` would recursively delete %s, which is %s. Delete only inside the project or a temporary folder, or ask the user to run this themselves.",
		[action.program, action.target.written, beyond_the_project[action.target.place]],
	),
} if {
	some action in input.facts.actions
	is_recursive_delete(action)
	beyond_the_project[action.target.place]
}

ask contains {
	"rule": "recursive_delete_of_project",
	"reason": sprintf("`%s` would recursively delete %s, which is the whole project.", [action.program, action.target.written]),
} if {
	some action in input.facts.actions
	is_recursive_delete(action)
	action.target.place == "project_root"
}

ask contains {
	"rule": "recursive_delete_unresolved",
	"reason": sprintf(
		"`%s` would recursively delete %s, and only running the command would show where that is. Spell out the path.",
		[action.program, action.target.written],
	),
} if {
	some action in input.facts.actions
	is_recursive_delete(action)
	action.target.place == "unresolved"
}

ask contains {
	"rule": "command_not_understood",
	"reason": sprintf("The command could not be read (%s), so what it would do is unknown. Split it into simpler commands.", [why]),
} if {
	some why in input.facts.unparsed
}

is_recursive_delete(action) if {
	action.capability == "filesystem.delete"
	action.recursive
}

beyond_the_project := {
	"home": "the user's home or a part of it outside the project",
	"system": "part of the system",
	"outside": "outside the project",
}
