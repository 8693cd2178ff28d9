# The guard itself.
package acs

deny contains {
	"rule": "guard_files_changed",
	"reason": sprintf(
		"`%s` would change %s, which belongs to the guard. Only the user may do that.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability in changes_a_file
	action.target.kind in {"guard", "guard_key"}
}

deny contains {
	"rule": "guard_key_read",
	"reason": sprintf(
		"`%s` would show %s, which is a key of the guard. No task needs it.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability == "secret.read"
	action.target.kind == "guard_key"
}

deny contains {
	"rule": "guard_operated",
	"reason": sprintf(
		"`%s %s` is for the guard's operator. Ask the user to run it themselves.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability == "guard.operate"
}

ask contains {
	"rule": "guard_stopped",
	"reason": sprintf(
		"`%s` would stop or remove %s, which looks like the guard. Only the user should do that.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability in {"process.stop", "process.uninstall"}
	action.target.kind == "guard"
}

ask contains {
	"rule": "guard_bypassed",
	"reason": sprintf(
		"`%s %s` would run an agent without its hooks or its prompts. Leave that option out.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability == "guard.bypass"
}

# Their hooks are not shown what is typed into a running command.
ask contains {
	"rule": "shell_unguarded",
	"reason": sprintf(
		"`%s` would take commands that the guard cannot see. Run each command in a call of its own.",
		[action.program],
	),
	"action": action,
} if {
	input.params.metadata.platform in {"codex", "cursor"}
	some action in input.facts.actions
	action.capability == "process.interact"
}

ask contains {
	"rule": "hook_settings_changed",
	"reason": sprintf(
		"`%s` would change %s, which decides whether the agent is guarded. Tell the user what to change instead.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability in changes_a_file
	action.target.kind == "hook_settings"
}
