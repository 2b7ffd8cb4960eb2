# promtool test rules alerts.test.yaml
rule_files:
  - alerts.yaml

tests:
  - name: a short pool whose launches fail alerts, across a change of leader, and a full one does not
    interval: 1m
    input_series:
      - series: kwarm_abandoned_launches_total{instance="a", group="gpu", into="pool", cause="image"}
        values: 0x4 1x4 stale
      - series: kwarm_abandoned_launches_total{instance="b", group="gpu", into="pool", cause="image"}
        values: _x10 0x4 1x60
      - series: kwarm_pool_instances{instance="a", group="gpu", state="ready"}
        values: 0x9 stale
      - series: kwarm_pool_instances{instance="b", group="gpu", state="ready"}
        values: _x10 0x65
      - series: kwarm_pool_wanted_instances{instance="a", group="gpu"}
        values: 2x9 stale
      - series: kwarm_pool_wanted_instances{instance="b", group="gpu"}
        values: _x10 2x65
      - series: kwarm_abandoned_launches_total{instance="b", group="full", into="pool", cause="capacity"}
        values: 0+1x75
      - series: kwarm_pool_instances{instance="b", group="full", state="ready"}
        values: 1x75
      - series: kwarm_pool_wanted_instances{instance="b", group="full"}
        values: 1x75
    alert_rule_test:
      - { eval_time: 20m, alertname: KwarmPoolCannotWarm }
      - eval_time: 35m
        alertname: KwarmPoolCannotWarm
        exp_alerts:
          - exp_labels: { group: gpu, severity: warning }
            exp_annotations:
              summary: The pool of gpu is short, and its new instances fail to launch or to warm.
              description: Run `kwarm get warmpools` for the cause.
      - { eval_time: 55m, alertname: KwarmPoolNotReady }
      - eval_time: 65m
        alertname: KwarmPoolNotReady
        exp_alerts:
          - exp_labels: { group: gpu, severity: warning }
            exp_annotations:
              summary: The pool of gpu has had too few ready instances for an hour.
              description: Run `kwarm validate cluster --pools` for the cause and the cure.

  - name: a short pool without a launch hook alerts once an instance has failed, and a full or merely outdated one does not
    interval: 1m
    input_series:
      - series: kwarm_abandoned_launches_total{instance="a", group="gpu", into="pool", cause="bootstrap"}
        values: 0x30
      - series: kwarm_pool_failed_instances{instance="a", group="gpu"}
        values: 0x4 1x25
      - series: kwarm_pool_instances{instance="a", group="gpu", state="ready"}
        values: 0x30
      - series: kwarm_pool_wanted_instances{instance="a", group="gpu"}
        values: 1x30
      - series: kwarm_pool_failed_instances{instance="a", group="full"}
        values: 1x30
      - series: kwarm_pool_instances{instance="a", group="full", state="ready"}
        values: 1x30
      - series: kwarm_pool_wanted_instances{instance="a", group="full"}
        values: 1x30
      - series: kwarm_pool_failed_instances{instance="a", group="outdated"}
        values: 0x30
      - series: kwarm_pool_instances{instance="a", group="outdated", state="ready"}
        values: 0x30
      - series: kwarm_pool_wanted_instances{instance="a", group="outdated"}
        values: 1x30
    alert_rule_test:
      - { eval_time: 19m, alertname: KwarmPoolCannotWarm }
      - eval_time: 21m
        alertname: KwarmPoolCannotWarm
        exp_alerts:
          - exp_labels: { group: gpu, severity: warning }
            exp_annotations:
              summary: The pool of gpu is short, and its new instances fail to launch or to warm.
              description: Run `kwarm get warmpools` for the cause.

  - name: cold scale-outs alert only for a group that has a pool
    interval: 1m
    input_series:
      - series: kwarm_scaleouts_total{instance="a", group="gpu", start="cold", outcome="ready"}
        values: 0+1x40
      - series: kwarm_scaleouts_total{instance="a", group="gpu", start="warm", outcome="ready"}
        values: 0 2x39
      - series: kwarm_pool_wanted_instances{instance="a", group="gpu"}
        values: 2x40
      - series: kwarm_scaleouts_total{instance="a", group="plain", start="cold", outcome="ready"}
        values: 0+1x40
      - series: kwarm_scaleouts_total{instance="a", group="plain", start="warm", outcome="ready"}
        values: 0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: KwarmScaleOutsMostlyCold
        exp_alerts:
          - exp_labels: { group: gpu, severity: info }
            exp_annotations:
              summary: Most scale-outs of gpu missed its pool in the last six hours.
              description: Run `kwarm get scaleouts` for the pool size that would have covered them.

  - name: failing scale-outs alert, and one failure does not
    interval: 1m
    input_series:
      - series: kwarm_abandoned_launches_total{instance="a", group="gpu", into="service", cause="quota"}
        values: 0+1x20
      - series: kwarm_scaleouts_total{instance="a", group="once", start="cold", outcome="never-ready"}
        values: 0x4 1x15
    alert_rule_test:
      - eval_time: 15m
        alertname: KwarmScaleOutsFailing
        exp_alerts:
          - exp_labels: { group: gpu, severity: critical }
            exp_annotations:
              summary: The group gpu keeps failing to add Ready nodes.
              description: Run `kwarm get instances` for the cause.

  - name: a stuck drain and a leader that cannot read alert, and a follower does not
    interval: 1m
    input_series:
      - series: kwarm_longest_drain_seconds{instance="a"}
        values: 0+60x20
      - series: kwarm_controller_leader{instance="a"}
        values: 1x20
      - series: kwarm_controller_leader{instance="b"}
        values: 0x20
      - series: kwarm_last_collection_timestamp_seconds{instance="a"}
        values: 0x20
      - series: kwarm_last_collection_timestamp_seconds{instance="b"}
        values: 0x20
    alert_rule_test:
      - { eval_time: 9m, alertname: KwarmDrainStuck }
      - eval_time: 12m
        alertname: KwarmDrainStuck
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A drain has lasted ten minutes.
              description: The Node's DrainBlocked Event names the budget. An instance that AWS is taking away goes after 15 minutes.
      - eval_time: 20m
        alertname: KwarmMetricsOutOfDate
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: The leading kwarm controller cannot read all groups, so other alerts may be missing.
              description: Run `kwarm logs a` for the controller's last lines.
      - { eval_time: 20m, alertname: KwarmNoLeader }
      - eval_time: 40m
        alertname: KwarmNoLeader
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No kwarm controller leads, or none can be scraped.
              description: Run `kwarm logs` on a control-plane instance's id for its controller's last lines.
