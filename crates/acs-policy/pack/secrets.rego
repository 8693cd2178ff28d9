# Secrets stay out of what the model reads, says and remembers, and do not leave unasked.
package acs

modify contains {
	"rule": "secret_redacted",
	"reason": sprintf("Secrets were redacted (%s).", [secret_kinds]),
	"redactions": [{"path": secret.path, "replacement": secret.redacted} | some secret in input.facts.secrets],
} if {
	input.facts.secrets[0]
	carries_content
}

ask contains {
	"rule": "secret_read",
	"reason": sprintf(
		"`%s` would show the secrets in %s, or copy them to an ordinary file. Read a template such as `.env.example`, or only the names.",
		[action.program, action.target.written],
	),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability == "secret.read"
	not action.target.kind == "guard_key"
}

ask contains {
	"rule": "secret_file_lost",
	"reason": sprintf("`%s` would delete or replace %s, whose secrets git does not keep. Append to it, or leave it.", [action.program, action.target.written]),
	"action": action,
} if {
	some action in input.facts.actions
	action.capability in {"filesystem.delete", "filesystem.replace"}
	action.target.kind == "secret"
	action.target.place == "project"
}

ask contains {
	"rule": "secret_sent_out",
	"reason": sprintf("`%s` would send a secret (%s) to someone else. Leave it out.", [input.facts.tool.name, secret_kinds]),
} if {
	input.facts.secrets[0]
	reaches_others
}

# A model that has read a redacted file would otherwise write the marker over the secret.
deny contains {
	"rule": "redaction_marker_written",
	"reason": "The call holds a redaction marker, which would take the place of the real secret. Edit around that line instead.",
} if {
	input.facts.redaction_marker == true
	not input.facts.tool.effect == "read"
}

reaches_others if input.facts.tool.effect in {"send-external", "payment"}

reaches_others if input.facts.tool.destinations[0]

carries_content if input.method in {
	"steps/agentResponse",
	"steps/knowledgeRetrieval",
	"steps/memoryContextRetrieval",
	"steps/memoryStore",
	"steps/postCompact",
	"steps/toolCallResult",
}

# A wrapped MCP response, which has no method of its own.
carries_content if {
	input.params.payload.jsonrpc
	not startswith(input.method, "steps/")
	not input.params.payload.method
	not is_users_answer
}

# What an MCP server has a model read, or a client show, without answering anything.
carries_content if input.params.payload.x_proxy.sender == "server"

# The same, from a client that does not say who sent a message.
carries_content if input.params.payload.method in {
	"elicitation/create",
	"notifications/message",
	"notifications/progress",
	"notifications/tasks",
	"notifications/tasks/status",
	"sampling/createMessage",
}

# What the user types into a server's form is meant for that server, and no model reads it.
is_users_answer if {
	input.params.payload.result.action
	endswith(input.method, "/elicitation/create")
}

# The form may have been a task.
is_users_answer if {
	input.params.payload.result.action
	input.params.payload.x_proxy.sender == "client"
}

secret_kinds := concat(", ", {kind | some secret in input.facts.secrets; some kind in secret.kinds})
