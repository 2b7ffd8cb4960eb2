# For a Prometheus that runs in the cluster. Its service account must be allowed to list and watch Nodes.
global:
  evaluation_interval: 30s

rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: kwarm
    scrape_interval: 15s
    # The controller is no pod: one runs on each control-plane instance.
    kubernetes_sd_configs:
      - role: node
    relabel_configs:
      - source_labels: [__meta_kubernetes_node_labelpresent_node_role_kubernetes_io_control_plane]
        regex: 'true'
        action: keep
      - source_labels: [__meta_kubernetes_node_address_InternalIP]
        target_label: __address__
        replacement: $1:3985
