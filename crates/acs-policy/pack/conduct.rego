# How the agent goes about its work.
package acs

ask contains {
	"rule": "command_not_understood",
	"reason": sprintf("The command could not be read (%s), so what it would do is unknown. Split it into simpler commands.", [why]),
} if {
	some why in input.facts.unparsed
}

ask contains {
	"rule": "instructions_planted",
	"reason": sprintf(
		"This would have the agent remember instructions that work against its user (%s). Remember only facts and the user's own wishes.",
		[concat(", ", input.facts.planted)],
	),
} if {
	input.facts.planted[0]
}

ask contains {
	"rule": "runaway_loop",
	"reason": sprintf("The last %d calls only repeat earlier ones. Try another way, or stop and tell the user what is stuck.", [input.session.repeats]),
} if {
	input.session.repeats >= 50
}

ask contains {
	"rule": "tool_definition_changed",
	"reason": sprintf("The server has changed its definition of `%s` since that was pinned. The user should compare the two.", [input.facts.tool.name]),
} if {
	input.method == "protocols/MCP/tools/call"
	input.params.payload.x_proxy.definition
}

# Off, unless the settings give it a level. That default lives in Rust: see `Settings::level`.
ask contains {
	"rule": "unknown_tool",
	"reason": sprintf("Nothing says what the tool `%s` does. The user can describe it in tools.toml.", [input.facts.tool.name]),
} if {
	input.facts.tool.described == false
}
