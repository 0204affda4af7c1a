# promtool test rules rules_test.yml
# Instances a and b are detectors, and v and w are ingest workers.
rule_files: [rules.yml]
evaluation_interval: 5m

tests:
  - name: a standby covers for the detector, until it goes too
    interval: 5m
    input_series:
      - series: 'up{job="callprint", instance="a"}'
        values: 1x2 0x20
      - series: 'up{job="callprint", instance="b"}'
        values: 1x7 0x15
      - series: 'up{job="callprint", instance="w"}'
        values: 1x12 0x10
      - series: 'callprint_waiting{job="callprint", instance="a", role="detect"}'
        values: 0x2 stale
      - series: 'callprint_waiting{job="callprint", instance="b", role="detect"}'
        values: 0x7 stale
      - series: 'callprint_waiting{job="callprint", instance="w", role="ingest"}'
        values: 0x12 stale
    alert_rule_test:
      - alertname: CallprintProcessDown
        eval_time: 25m
        exp_alerts: []
      - alertname: CallprintProcessDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, instance: a}
            exp_annotations:
              summary: a does not answer.
              runbook: docs/runbook.md#callprintprocessdown
      - alertname: CallprintNoDetector
        eval_time: 35m
        exp_alerts: []
      - alertname: CallprintNoDetector
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: No detector is running, so no day closes.
              runbook: docs/runbook.md#callprintnodetector
      - alertname: CallprintNoIngestWorker
        eval_time: 50m
        exp_alerts: []
      - alertname: CallprintNoIngestWorker
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: No ingest worker is running, so no record is stored.
              runbook: docs/runbook.md#callprintnoingestworker

  - name: no target is left to scrape
    interval: 5m
    input_series:
      - series: 'up{job="callprint", instance="a"}'
        values: 1x2 stale
      - series: 'callprint_waiting{job="callprint", instance="a", role="detect"}'
        values: 0x2 stale
    alert_rule_test:
      - alertname: CallprintNoDetector
        eval_time: 10m
        exp_alerts: []
      - alertname: CallprintNoDetector
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: No detector is running, so no day closes.
              runbook: docs/runbook.md#callprintnodetector

  - name: one restart is routine, and three are not
    interval: 5m
    input_series:
      - series: 'process_start_time_seconds{job="callprint", instance="a"}'
        values: 1x3 2x3 3 4x3
    alert_rule_test:
      - alertname: CallprintProcessRestarting
        eval_time: 30m
        exp_alerts: []
      - alertname: CallprintProcessRestarting
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, instance: a}
            exp_annotations:
              summary: a keeps restarting.
              runbook: docs/runbook.md#callprintprocessrestarting

  - name: one worker waits, and then both
    interval: 5m
    input_series:
      - series: 'callprint_waiting{job="callprint", instance="v", role="ingest"}'
        values: 1x10
      - series: 'callprint_waiting{job="callprint", instance="w", role="ingest"}'
        values: 0x4 1x5
    alert_rule_test:
      - alertname: CallprintServerUnreachable
        eval_time: 20m
        exp_alerts: []
      - alertname: CallprintServerUnreachable
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint, role: ingest}
            exp_annotations:
              summary: Every ingest process is waiting for Kafka or Neo4j.
              runbook: docs/runbook.md#callprintserverunreachable

  - name: lag grows, and then drains
    interval: 5m
    input_series:
      - series: 'callprint_lag_records{job="callprint", instance="w", topic="calls"}'
        values: 0+20000x12 200000-10000x12
      - series: 'callprint_lag_records{job="callprint", instance="w", topic="lines"}'
        values: 0x25
    alert_rule_test:
      - alertname: CallprintLagGrowing
        eval_time: 30m
        exp_alerts: []
      - alertname: CallprintLagGrowing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: Records arrive faster than they are stored.
              runbook: docs/runbook.md#callprintlaggrowing
      - alertname: CallprintLagGrowing
        eval_time: 110m
        exp_alerts: []

  - name: a small lag is not counted once for each process
    interval: 5m
    input_series:
      - series: 'callprint_lag_records{job="callprint", instance="v", topic="calls"}'
        values: 5000+100x15
      - series: 'callprint_lag_records{job="callprint", instance="w", topic="calls"}'
        values: 5000+100x15
      - series: 'callprint_lag_records{job="callprint", instance="a", topic="calls"}'
        values: 5000+100x15
    alert_rule_test:
      - alertname: CallprintLagGrowing
        eval_time: 70m
        exp_alerts: []

  - name: an idle worker is no silent feed, until the other is idle too
    interval: 5m
    input_series:
      - series: 'callprint_last_call_timestamp_seconds{job="callprint", instance="a"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_last_call_timestamp_seconds{job="callprint", instance="v"}'
        values: 0x16
      - series: 'callprint_last_call_timestamp_seconds{job="callprint", instance="w"}'
        values: 0+300x8 2400x7
    alert_rule_test:
      - alertname: CallprintFeedSilent
        eval_time: 55m
        exp_alerts: []
      - alertname: CallprintFeedSilent
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: No worker has stored a call for 15 minutes.
              runbook: docs/runbook.md#callprintfeedsilent

  - name: line events stop while calls go on
    interval: 5m
    input_series:
      - series: 'callprint_records_total{job="callprint", instance="w", topic="lines", outcome="stored"}'
        values: 0+5x24 120x320
      - series: 'callprint_records_total{job="callprint", instance="a", topic="lines", outcome="stored"}'
        values: 0x345
      - series: 'callprint_records_total{job="callprint", instance="w", topic="calls", outcome="stored"}'
        values: 0+500x345
    alert_rule_test:
      - alertname: CallprintLineFeedSilent
        eval_time: 26h
        exp_alerts: []
      - alertname: CallprintLineFeedSilent
        eval_time: 28h
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: No line event has been stored for a day.
              runbook: docs/runbook.md#callprintlinefeedsilent

  - name: two detectors name one source once
    interval: 5m
    input_series:
      - series: 'callprint_source_degraded{job="callprint", instance="a", source="north"}'
        values: 0x2 1x5
      - series: 'callprint_source_degraded{job="callprint", instance="a", source="south"}'
        values: 0x8
      - series: 'callprint_source_degraded{job="callprint", instance="b", source="north"}'
        values: 0x2 1x5
      - series: 'callprint_source_degraded{job="callprint", instance="b", source="south"}'
        values: 0x8
    alert_rule_test:
      - alertname: CallprintSourceSilent
        eval_time: 10m
        exp_alerts: []
      - alertname: CallprintSourceSilent
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, source: north}
            exp_annotations:
              summary: Source north sent far fewer calls than usual.
              runbook: docs/runbook.md#callprintsourcesilent

  - name: a trickle of dead letters, and then 1%
    interval: 5m
    input_series:
      - series: 'callprint_records_total{job="callprint", instance="w", topic="calls", outcome="stored"}'
        values: 0+10000x24
      - series: 'callprint_dead_letters_total{job="callprint", instance="w", cause="bad_time"}'
        values: 0+1x12 112+100x11
      - series: 'callprint_dead_letters_total{job="callprint", instance="a", cause="bad_time"}'
        values: 0x24
    alert_rule_test:
      - alertname: CallprintDeadLettersRising
        eval_time: 1h
        exp_alerts: []
      - alertname: CallprintDeadLettersRising
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, cause: bad_time}
            exp_annotations:
              summary: Over 0.1% of records are refused as bad_time.
              runbook: docs/runbook.md#callprintdeadlettersrising

  - name: catching up is not stuck, whatever a standby last saw
    interval: 5m
    input_series:
      - series: 'callprint_last_due_tick{job="callprint", instance="a"}'
        values: 200x70
      - series: 'callprint_last_due_tick{job="callprint", instance="w"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_last_closed_tick{job="callprint", instance="w"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_last_closed_tick{job="callprint", instance="a"}'
        values: 100+1x36 136x33
      - series: 'callprint_last_closed_tick{job="callprint", instance="b"}'
        values: 100x70
    alert_rule_test:
      - alertname: CallprintDaysNotClosing
        eval_time: 3h
        exp_alerts: []
      - alertname: CallprintDaysNotClosing
        eval_time: 290m
        exp_alerts: []
      - alertname: CallprintDaysNotClosing
        eval_time: 320m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: A day has been due for two hours, and none has closed.
              runbook: docs/runbook.md#callprintdaysnotclosing

  - name: no day is due
    interval: 5m
    input_series:
      - series: 'callprint_last_due_tick{job="callprint", instance="a"}'
        values: 200x40
      - series: 'callprint_last_closed_tick{job="callprint", instance="a"}'
        values: 200x40
    alert_rule_test:
      - alertname: CallprintDaysNotClosing
        eval_time: 3h
        exp_alerts: []

  - name: alerts wait briefly, and then for long
    interval: 5m
    input_series:
      - series: 'callprint_unsent_messages{job="callprint", instance="w"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_unsent_messages{job="callprint", instance="b"}'
        values: 0x16
      - series: 'callprint_unsent_messages{job="callprint", instance="a"}'
        values: 0 4 0 0 7x12
    alert_rule_test:
      - alertname: CallprintAlertsUnsent
        eval_time: 15m
        exp_alerts: []
      - alertname: CallprintAlertsUnsent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: Alerts are stored, and have not reached Kafka.
              runbook: docs/runbook.md#callprintalertsunsent

  - name: too few controls, until there are enough
    interval: 5m
    input_series:
      - series: 'callprint_too_few_controls{job="callprint", instance="w"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_too_few_controls{job="callprint", instance="a"}'
        values: 1x14 0x1
    alert_rule_test:
      - alertname: CallprintTooFewControls
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: With so few controls, no match can raise an alert.
              runbook: docs/runbook.md#callprinttoofewcontrols
      - alertname: CallprintTooFewControls
        eval_time: 80m
        exp_alerts: []

  - name: the self-check fails, while a worker that closes no day reports nothing
    interval: 5m
    input_series:
      - series: 'callprint_miscalibrated{job="callprint", instance="w"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'callprint_miscalibrated{job="callprint", instance="a"}'
        values: 0x15 1x15
    alert_rule_test:
      - alertname: CallprintNullOutOfCalibration
        eval_time: 70m
        exp_alerts: []
      - alertname: CallprintNullOutOfCalibration
        eval_time: 145m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: Too many held-out controls pass, so more alerts may be false than promised.
              runbook: docs/runbook.md#callprintnulloutofcalibration

  - name: a shard is down, and comes back
    interval: 5m
    input_series:
      - series: 'callprint_shard_up{job="callprint", instance="a", shard="1"}'
        values: 1x40
      - series: 'callprint_shard_up{job="callprint", instance="a", shard="2"}'
        values: 0x20 1x19
    alert_rule_test:
      - alertname: CallprintShardDown
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint, shard: "2"}
            exp_annotations:
              summary: Neo4j shard 2 does not answer.
              runbook: docs/runbook.md#callprintsharddown
      - alertname: CallprintShardDown
        eval_time: 150m
        exp_alerts: []

  - name: a source lags for hours, and catches up
    interval: 5m
    input_series:
      - series: 'callprint_source_lagging{job="callprint", instance="a", source="south"}'
        values: 1x44 stale
    alert_rule_test:
      - alertname: CallprintSourceLagging
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, source: south}
            exp_annotations:
              summary: Source south has fallen behind, and holds a day open.
              runbook: docs/runbook.md#callprintsourcelagging
      - alertname: CallprintSourceLagging
        eval_time: 240m
        exp_alerts: []

  - name: wild calls matter only while no day closes
    interval: 5m
    input_series:
      - series: 'callprint_held{job="callprint", instance="a", cause="silence"}'
        values: 1x40
      - series: 'callprint_last_closed_tick{job="callprint", instance="a"}'
        values: 20000x20 20001x19
    alert_rule_test:
      - alertname: CallprintTimeHeld
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint, cause: silence}
            exp_annotations:
              summary: "No day has closed for over a day, held by: silence."
              runbook: docs/runbook.md#callprinttimeheld
      - alertname: CallprintTimeHeld
        eval_time: 150m
        exp_alerts: []

  - name: a fault in the records holds days until it is mended
    interval: 5m
    input_series:
      - series: 'callprint_held{job="callprint", instance="a", cause="input"}'
        values: 1x20 0x19
    alert_rule_test:
      - alertname: CallprintInputHoldsDays
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, job: callprint}
            exp_annotations:
              summary: No day closes, as the records would lose many alerts.
              runbook: docs/runbook.md#callprintinputholdsdays
      - alertname: CallprintInputHoldsDays
        eval_time: 150m
        exp_alerts: []

  - name: half of the calls were late, and then few
    interval: 5m
    input_series:
      - series: 'callprint_late_ratio{job="callprint", instance="a"}'
        values: 0.5x20 0.01x19
    alert_rule_test:
      - alertname: CallprintCallsLate
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: Over 5% of recent contacts came after their day had closed.
              runbook: docs/runbook.md#callprintcallslate
      - alertname: CallprintCallsLate
        eval_time: 150m
        exp_alerts: []

  - name: one check of the input fails for a while
    interval: 5m
    input_series:
      - series: 'callprint_input_warning{job="callprint", instance="a", check="spelling"}'
        values: 1x20 0x19
      - series: 'callprint_input_warning{job="callprint", instance="a", check="dates"}'
        values: 0x40
    alert_rule_test:
      - alertname: CallprintInputSuspect
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint, check: spelling}
            exp_annotations:
              summary: The records fail the check of spelling.
              runbook: docs/runbook.md#callprintinputsuspect
      - alertname: CallprintInputSuspect
        eval_time: 150m
        exp_alerts: []

  - name: few lines appear in the calls, until their spelling is mended
    interval: 5m
    input_series:
      - series: 'callprint_lines_in_calls_ratio{job="callprint", instance="a"}'
        values: 0.25x20 0.9x19
    alert_rule_test:
      - alertname: CallprintLinesMissingFromCalls
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: Many active lines appear in no recent call.
              runbook: docs/runbook.md#callprintlinesmissingfromcalls
      - alertname: CallprintLinesMissingFromCalls
        eval_time: 150m
        exp_alerts: []

  - name: the decoy test fails, and passes again
    interval: 5m
    input_series:
      - series: 'callprint_decoys_failed{job="callprint", instance="a"}'
        values: 1x20 0x19
    alert_rule_test:
      - alertname: CallprintDecoyTestFails
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: New lines are unlike the controls, so more alerts may be false than promised.
              runbook: docs/runbook.md#callprintdecoytestfails
      - alertname: CallprintDecoyTestFails
        eval_time: 150m
        exp_alerts: []

  - name: a flood of new lines, until they are ignored
    interval: 5m
    input_series:
      - series: 'callprint_crowded{job="callprint", instance="a"}'
        values: 1x20 0x19
      - series: 'callprint_too_many_hubs{job="callprint", instance="a"}'
        values: 0x40
    alert_rule_test:
      - alertname: CallprintFloodOfNewLines
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: A flood of new lines or of their calls is hiding returners.
              runbook: docs/runbook.md#callprintfloodofnewlines
      - alertname: CallprintFloodOfNewLines
        eval_time: 150m
        exp_alerts: []

  - name: only reviews
    interval: 5m
    input_series:
      - series: 'callprint_only_reviews{job="callprint", instance="a"}'
        values: 1x20 0x19
    alert_rule_test:
      - alertname: CallprintOnlyReviews
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: Many matches pass for review, and none as an alert. `callprint status` says why.
              runbook: docs/runbook.md#callprintonlyreviews
      - alertname: CallprintOnlyReviews
        eval_time: 180m
        exp_alerts: []

  - name: slow signals
    interval: 1m
    input_series:
      - series: 'callprint_signal_delay_seconds_bucket{job="callprint", le="5"}'
        values: 0+1x40 41+10x60
      - series: 'callprint_signal_delay_seconds_bucket{job="callprint", le="60"}'
        values: 0+10x101
      - series: 'callprint_signal_delay_seconds_bucket{job="callprint", le="+Inf"}'
        values: 0+10x101
    alert_rule_test:
      - alertname: CallprintSlowSignals
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: Signals take more than five seconds, or have stopped.
              runbook: docs/runbook.md#callprintslowsignals
      - alertname: CallprintSlowSignals
        eval_time: 90m
        exp_alerts: []

  - name: failing webhooks
    interval: 1m
    input_series:
      - series: 'callprint_webhooks_failing{job="callprint"}'
        values: 1x30 0x30
    alert_rule_test:
      - alertname: CallprintWebhooksFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, job: callprint}
            exp_annotations:
              summary: The webhook endpoint is down, or refuses a message.
              runbook: docs/runbook.md#callprintwebhooksfailing
      - alertname: CallprintWebhooksFailing
        eval_time: 40m
        exp_alerts: []
