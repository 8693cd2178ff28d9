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

# Leaving a tool out of the inventory must not get it past the lists.
components_in_use contains {"type": "tool", "name": name, "version": version} if {
	name := input.facts.tool.name
	not name in tools_in_inventory
	version := object.get(input.params.payload, ["tool", "version"], "")
}

tools_in_inventory contains component.name if {
	some component in input.session.agbom.components
	component.type == "tool"
}

is_listed(component, patterns) if {
	some pattern in patterns
	some spelling in [component.name, full_name(component)]
	regex.match(pattern, spelling)
}

full_name(component) := trim_suffix(concat("@", [component.name, component.version]), "@")
