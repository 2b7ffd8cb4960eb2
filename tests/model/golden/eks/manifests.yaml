apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: { name: test.example.com }
spec:
  eks: { name: prod, region: us-east-1 }
  cloudLabels: { team: ml }
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: { name: inference }
spec:
  role: Node
  machineType: g5.xlarge
  minSize: 0
  maxSize: 8
  subnets: [subnet-0123456789abcdef0]
  nodeLabels: { example.com/tier: warm }
  taints: ['dedicated=inference:NoSchedule']
  warmPool:
    minSize: 2
    maxSize: 2
    additionalImages: [registry.example.com/serve:41]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: { name: batch }
spec:
  role: Node
  machineType: m7g.large
  minSize: 1
  maxSize: 2
  subnets: [subnet-0123456789abcdef0]
  iam: { profile: 'arn:aws:iam::111122223333:instance-profile/own' }
  additionalSecurityGroups: [sg-0aaaaaaaaaaaaaaaa]
  kubelet: { maxPods: 58 }
  additionalUserData:
    - name: hello.sh
      type: text/x-shellscript
      content: |
        #!/bin/sh
        echo hello
