package acs

ask contains {"rule": "big_refund", "reason": "A refund over 500 needs a person."} if {
	input.params.payload.tool.name == "refund"
	input.params.payload.arguments.amount.value > 500
}

modify contains {"rule": "row_cap", "reason": "A query returns at most 500 rows.", "parameter_overrides": {"limit": 500}} if {
	input.params.payload.tool.name == "query"
	input.params.payload.arguments.limit.value > 500
}

defer contains {"rule": "needs_ticket", "reason": "A deploy waits for its change ticket.", "required_context": ["ticket"]} if {
	input.params.payload.tool.name == "deploy"
	not input.params.payload.arguments.ticket
}

deny contains {"rule": "unvetted_server", "reason": "Nobody has vetted that MCP server."} if {
	input.method == "agbom/changed"
	some component in input.params.payload.diff.added
	component.type == "mcp_server"
}
