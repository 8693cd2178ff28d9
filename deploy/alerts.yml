# Prometheus alerts for Guardians that are scraped as the job `acs`.
groups:
  - name: acs
    rules:
      - alert: GuardianDown
        expr: up{job="acs"} == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: The Guardian does not answer. Agents that have no other are stopped. }
      - alert: GuardianStoreFailing
        expr: acs_store_up == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "The store takes no write, so every step is denied." }
      - alert: GuardianTurningStepsAway
        expr: increase(acs_unrecorded_denials_total[5m]) > 0
        labels: { severity: ticket }
        annotations: { summary: "Steps are denied without a record: {{ $labels.cause }}." }
      - alert: GuardianPolicyFailing
        expr: increase(acs_policy_failures_total[5m]) > 0
        labels: { severity: ticket }
        annotations: { summary: The policy reaches no result on some steps. `acs log` has the cause. }
      - alert: GuardianPolicyStale
        expr: acs_policy_stale == 1
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: A change to the policy is not in force. }
      - alert: GuardianReplicasDiffer
        expr: acs_differing_replicas > 0
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: "Replicas differ in keys, policy or approvers. The log says in which." }
      - alert: GuardianSlow
        expr: histogram_quantile(0.99, rate(acs_decision_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: More than one step in a hundred takes over a second. }
      - alert: GuardianSinkLosingEvents
        expr: increase(acs_sink_dropped_events_total[10m]) > 0
        labels: { severity: ticket }
        annotations: { summary: "{{ $labels.sink }} has missed events. `acs trace export` sends them again." }
