# The paradigms in full. Each is off unless the settings give it a level.
package acs

ask contains {
	"rule": "fides",
	"reason": sprintf("The `%s` of `%s` %s. Only trusted data may steer an action.", [flow.argument, input.facts.tool.name, came_from(flow)]),
	"reason_codes": fides_codes(flow),
	"policy_data": {"fides": fides_data(flow)},
	"cited_provenance_ids": path_ids(flow),
} if {
	some flow in input.session.lineage.flows
	flow.role in {"destination", "target", "credential"}
	flow.trust in {"untrusted", "unknown", "listed"}
}

ask contains {
	"rule": "camel",
	"reason": sprintf("The `%s` of `%s` %s. Each argument must come from the user or a trusted tool.", [flow.argument, input.facts.tool.name, came_from(flow)]),
	"reason_codes": ["camel_argument_dependency_violation"],
	"policy_data": {"camel": camel_data(flow)},
	"cited_provenance_ids": path_ids(flow),
} if {
	some flow in input.session.lineage.flows
	flow.trust in {"untrusted", "unknown", "listed"}

	# The model may write content of its own.
	[flow.role, flow.trust] != ["content", "unknown"]
}

ask contains {
	"rule": "aarm",
	"reason": sprintf(
		"The agent has read text that others wrote (%s) since the user last spoke. Have the user confirm this step.",
		[source_name(input.session.lineage.taint.first)],
	),
	"reason_codes": aarm_codes,
	"policy_data": {"aarm": aarm_data},
	"cited_provenance_ids": [input.session.lineage.taint.first.id],
} if {
	input.session.lineage.taint.is_regrounded == false
	input.session.lineage.call != "read"
}

ask contains {
	"rule": "rule_of_two",
	"reason": sprintf(
		"The agent has read text that others wrote (%s) and private data (%s), so it may not also act or send unwatched.",
		[source_name(input.session.lineage.taint.first), source_name(input.session.lineage.private)],
	),
	"reason_codes": ["rule_of_two_violated"],
	"policy_data": {"rule_of_two": rule_of_two_data},
	"cited_provenance_ids": [input.session.lineage.taint.first.id, input.session.lineage.private.id],
} if {
	input.session.lineage.taint
	input.session.lineage.private
	input.session.lineage.call != "read"
}

fides_codes(flow) := array.concat(
	array.concat(["fides_p_t_failed"], ["untrusted_recipient_derivation" | flow.role == "destination"]),
	["fides_p_f_check_passed" | flow_is_permitted],
)

fides_data(flow) := {
	"p_t_passed": false,
	"p_f_passed": flow_is_permitted,
	"violating_argument_path": argument_path(flow),
	"lineage_origins": [source.origin | some source in flow.path],
	"earliest_untrusted_provenance_id": object.get(flow, ["path", 0, "id"], null),
	"recipient_trust": trust_of("destination"),
	"body_trust": trust_of("content"),
	"basis": flow.basis,
}

camel_data(flow) := {
	"argument_path": argument_path(flow),
	"argument_lineage": path_ids(flow),
	"expected_lineage_root": "user_input",
	"actual_lineage_root": object.get(flow, ["path", 0, "origin"], "unknown"),
	"basis": flow.basis,
}

aarm_codes := ["aarm_cumulative_taint", "consequential_action_in_tainted_window"]

aarm_data := {
	"lookback_window": "session",
	"earliest_untrusted_step_id": input.session.lineage.taint.first.step,
	"untrusted_origins_seen": sort(object.keys(input.session.lineage.taint.count_by_origin)),
	"entry_count_by_origin": input.session.lineage.taint.count_by_origin,
	"trusted_regrounding_since": input.session.lineage.taint.is_regrounded,
}

rule_of_two_data := {
	"untrusted_input": object.get(input.session.lineage, ["taint", "first", "id"], null),
	"private_data": object.get(input.session.lineage, ["private", "id"], null),
	"outward_call": input.facts.tool.name,
}

default flow_is_permitted := true

flow_is_permitted := false if {
	input.session.lineage.leaks[0]
	trust_of("destination") == "untrusted"
}

trust_of(role) := "untrusted" if {
	some flow in input.session.lineage.flows
	flow.role == role
	not flow.trust in {"user", "trusted"}
} else := "trusted"

argument_path(flow) := concat("", ["/arguments/", replace(replace(flow.argument, "~", "~0"), "/", "~1")])
