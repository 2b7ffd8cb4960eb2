# A GPU group whose stopped instances already hold the server's image, two models' weights and a compile cache.
# Replace the sources and the image with your own. docs/artifacts.md shows how a pod uses the files.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: demo.example.com
spec:
  kubernetesVersion: 1.34.3
  # Nobody can reach the API until this has your address.
  # kubernetesApiAccess: [203.0.113.7/32]
  networkCIDR: 10.20.0.0/16
  subnets:
    - name: us-east-1a
      zone: us-east-1a
      type: Public
      cidr: 10.20.32.0/19
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane
spec:
  role: ControlPlane
  machineType: t3.medium
  subnets: [us-east-1a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: inference
spec:
  role: Node
  machineType: g5.2xlarge
  minSize: 1
  maxSize: 6
  subnets: [us-east-1a]
  rootVolumeSize: 200
  # At gp3's default of 125 MiB/s, the disk would be the slowest part of a wake.
  rootVolumeThroughput: 400
  containerd:
    nvidiaGPU:
      enabled: true
  warmPool:
    minSize: 2
    maxSize: 2
    artifacts:
      - source: s3://example-models/chat/v7/
        path: /models/chat
        readAhead: true
      - source: hf://example-org/small-model@main
        path: /models/hub
        include: ['*.json', '*.safetensors']
    # The pool holds a warm-up's image too, so additionalImages need not name it.
    warmUp:
      - name: compile
        image: registry.example.com/serve:41
        command: [serve, --model, /models/chat, --compile-only]
        hostPaths: [/models/chat, /var/cache/serve]
