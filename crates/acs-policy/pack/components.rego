# What the agent is made of. These rules need the inspect profile, so each is off until the
# settings switch it on: see `Settings::level`.
package acs

deny contains {
	"rule": "component_banned",
	"reason": sprintf("The %s `%s` is banned here. Do without it.", [component.type, full_name(component)]),
} if {
	input.facts.components.banned
	some component in components_in_use
	is_listed(component, input.facts.components.banned[component.type])
}

deny contains {
	"rule": "component_not_allowed",
	"reason": sprintf("The %s `%s` is not among those that are allowed here. Do without it.", [component.type, full_name(component)]),
} if {
	input.facts.components.allowed
	some component in components_in_use
	patterns := input.facts.components.allowed[component.type]
	not is_listed(component, patterns)
}

# A provider need not be an MCP server, so only the bans apply to it.
deny contains {
	"rule": "component_banned",
	"reason": sprintf("The mcp_server `%s` is banned here. Do without it.", [name]),
} if {
	input.facts.components.banned
	input.facts.tool
	name := input.params.payload.tool.provider
	is_listed({"name": name, "version": ""}, input.facts.components.banned.mcp_server)
}

# A rule of its own, so that clients which cannot know the model can be let in without it.
deny contains {
	"rule": "model_unnamed",
	"reason": "Only some models are allowed here, and the agent's inventory names no model. List the one that it uses.",
} if {
	input.facts.components.allowed.model
	judges_components
	input.session.agbom.components
	count(listed_names("model")) == 0
}

deny contains {
	"rule": "component_swapped",
	"reason": sprintf("The component `%s` was added or changed after the session began. Start a new session with it.", [id]),
} if {
	input.method in {"agbom/snapshot", "agbom/changed"}
	some id in input.session.agbom.x_new
}

# At each call too, since a list can be newer than a session's inventory.
judges_components if input.method in {"agbom/snapshot", "agbom/changed"}

judges_components if input.facts.tool

components_in_use contains component if {
	judges_components
	some component in input.session.agbom.components
}

# A call's own word on its version counts, whatever the inventory says.
components_in_use contains {"type": "tool", "name": name, "version": version} if {
	name := input.facts.tool.name
	version := input.params.payload.tool.version
}

# Leaving a tool or its server out of the inventory must not get it past the lists.
components_in_use contains {"type": "tool", "name": name, "version": ""} if {
	name := input.facts.tool.name
	not input.params.payload.tool.version
	not name in listed_names("tool")
}

components_in_use contains {"type": "mcp_server", "name": name, "version": ""} if {
	startswith(input.facts.tool.name, "mcp__")
	name := split(input.facts.tool.name, "__")[1]
	not name in listed_names("mcp_server")
}

listed_names(kind) := {component.name |
	some component in input.session.agbom.components
	component.type == kind
}

is_listed(component, patterns) if {
	some pattern in patterns
	some spelling in [component.name, full_name(component)]
	regex.match(pattern, spelling)
}

full_name(component) := trim_suffix(concat("@", [component.name, component.version]), "@")
