# Only the leader has the groups' series, and the leader changes. So each rule drops `instance`, and keeps your other labels.
groups:
  - name: kwarm
    rules:
      # Without a launch hook, an instance that fails is parked, and no launch is abandoned.
      - alert: KwarmPoolCannotWarm
        expr: |
          (
            sum without (instance, into, cause) (increase(kwarm_abandoned_launches_total{into="pool", cause!="other"}[1h])) >= 2
            or
            max without (instance) (kwarm_pool_failed_instances) > 0
          )
          and
          max without (instance, state) (kwarm_pool_instances{state="ready"}) < max without (instance) (kwarm_pool_wanted_instances)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The pool of {{ $labels.group }} is short, and its new instances fail to launch or to warm.
          description: Run `kwarm get warmpools` for the cause.

      - alert: KwarmPoolNotReady
        expr: |
          max without (instance, state) (kwarm_pool_instances{state="ready"}) < max without (instance) (kwarm_pool_wanted_instances)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The pool of {{ $labels.group }} has had too few ready instances for an hour.
          description: Run `kwarm validate cluster --pools` for the cause and the cure.

      - alert: KwarmScaleOutsMostlyCold
        expr: |
          sum without (instance, start, outcome) (increase(kwarm_scaleouts_total{start="cold"}[6h])) >= 5
          and
          sum without (instance, start, outcome) (increase(kwarm_scaleouts_total{start="cold"}[6h]))
            > sum without (instance, start, outcome) (increase(kwarm_scaleouts_total{start="warm"}[6h]))
          and
          max without (instance) (kwarm_pool_wanted_instances)
        for: 15m
        labels:
          severity: info
        annotations:
          summary: Most scale-outs of {{ $labels.group }} missed its pool in the last six hours.
          description: Run `kwarm get scaleouts` for the pool size that would have covered them.

      - alert: KwarmScaleOutsFailing
        expr: |
          sum without (instance, into, cause) (increase(kwarm_abandoned_launches_total{into="service", cause!="other"}[30m])) >= 2
          or
          sum without (instance, start, outcome) (increase(kwarm_scaleouts_total{outcome="never-ready"}[30m])) >= 2
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The group {{ $labels.group }} keeps failing to add Ready nodes.
          description: Run `kwarm get instances` for the cause.

      - alert: KwarmDrainStuck
        expr: max without (instance) (kwarm_longest_drain_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A drain has lasted ten minutes.
          description: The Node's DrainBlocked Event names the budget. An instance that AWS is taking away goes after 15 minutes.

      - alert: KwarmNoLeader
        expr: max without (instance) (kwarm_controller_leader) == 0 or absent(kwarm_controller_leader)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No kwarm controller leads, or none can be scraped.
          description: Run `kwarm logs` on a control-plane instance's id for its controller's last lines.

      - alert: KwarmMetricsOutOfDate
        expr: time() - kwarm_last_collection_timestamp_seconds > 300 and kwarm_controller_leader == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The leading kwarm controller cannot read all groups, so other alerts may be missing.
          description: Run `kwarm logs {{ $labels.instance }}` for the controller's last lines.
