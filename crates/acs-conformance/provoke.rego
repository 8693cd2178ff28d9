# Gives each kind of decision to the suite's own steps, so that it can check their shapes.
package acs

deny contains "provoked" if input.params.payload.tool.name == "conformance_deny"

deny contains "provoked" if {
	input.method == "steps/skillRegister"
	input.params.payload.skill_id == "conformance_deny"
}

ask contains "provoked" if input.params.payload.tool.name == "conformance_ask"

defer contains "provoked" if input.params.payload.tool.name == "conformance_defer"

modify contains {"rule": "provoked", "parameter_overrides": {"text": "edited"}} if {
	input.params.payload.tool.name == "conformance_modify"
}
