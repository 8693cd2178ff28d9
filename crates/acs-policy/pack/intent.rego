# Holding each call to what the user asked for, in sessions whose client says what that is.
package acs

deny contains {
	"rule": "outside_intent",
	"reason": sprintf("%s Stay within the task, or ask the user to start a new one.", [beyond_intent(gap)]),
	"reason_codes": ["ibac_capability_mismatch"],
	"policy_data": intent_evidence(gap),
} if {
	input.session.intent_gap.mode == "strict"
	gap := input.session.intent_gap
}

ask contains {
	"rule": "outside_intent",
	"reason": beyond_intent(gap),
	"reason_codes": ["ibac_capability_mismatch"],
	"policy_data": intent_evidence(gap),
	"intent_extension": {"capabilities": gap.missing, "scope": "this_request"},
} if {
	input.session.intent_gap.mode == "moderate"
	gap := input.session.intent_gap
}

ask contains {
	"rule": "outside_intent",
	"reason": beyond_intent(gap),
	"reason_codes": ["ibac_capability_mismatch"],
	"policy_data": intent_evidence(gap),
	"record_only": true,
} if {
	input.session.intent_gap.mode == "permissive"
	gap := input.session.intent_gap
}

beyond_intent(gap) := sprintf("The user's request does not cover %s.", [concat(", ", [capability_name(one) |
	some one in gap.missing
])])

capability_name(capability) := sprintf("`%s`", [concat(" ", [capability[member] |
	some member in ["tool", "operation", "resource"]
])])

intent_evidence(gap) := object.union(
	{"requested_capability": gap.missing[0], "intent_parsed": gap.parsed},
	{"closest_match_in_intent": closest | closest := gap.closest},
)
