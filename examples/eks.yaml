# Adds a group to the EKS cluster "prod", with two stopped instances that already hold the inference image.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: prod-warm
spec:
  eks:
    name: prod
    region: us-east-1
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: inference
  labels:
    kops.k8s.io/cluster: prod-warm
spec:
  role: Node
  machineType: g5.xlarge
  minSize: 0
  maxSize: 8
  # A subnet of the cluster's VPC.
  subnets: [subnet-0123456789abcdef0]
  warmPool:
    minSize: 2
    maxSize: 2
    additionalImages:
      - nvcr.io/nvidia/tritonserver:25.12-py3-min
