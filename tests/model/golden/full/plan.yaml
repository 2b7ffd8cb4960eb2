- title: AutoscalingGroup/bastions.test.example.com
  needs:
    - IAMRolePolicy/bastions.test.example.com
    - LaunchTemplate/bastions.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - NetworkLoadBalancerListener/bastion.test.example.com-22
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-22to22-bastion-elb.test.example.com
    - SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-443to443-api-public-elb.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-bastion-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-bastion-elb.test.example.com-ingress-tcp-22to22-bastion.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-masters.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-nodes.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-icmp--1to-1-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-1to2378-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-2382to65535-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-udp-1to65535-masters.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - TargetGroup/bastion.test.example.com
    - VPC/test.example.com
  MinSize: 1
  MaxSize: 1
  LaunchTemplate: name:bastions.test.example.com id:(known after apply)
  LaunchTemplateVersion: (known after apply)
  Metrics:
    - GroupDesiredCapacity
    - GroupInServiceInstances
    - GroupMaxSize
    - GroupMinSize
    - GroupPendingInstances
    - GroupStandbyInstances
    - GroupTerminatingInstances
    - GroupTotalInstances
  Subnets:
    - name:utility-a.test.example.com id:(known after apply)
  TargetGroups:
    - name:bastion.test.example.com id:(known after apply)
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: bastions
    kwarm/role: bastion
    k8s.io/role/bastion: "1"
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingGroup/control-plane.masters.test.example.com
  needs:
    - EBSVolume/control-plane.etcd-main.test.example.com
    - IAMRolePolicy/masters.test.example.com
    - LaunchTemplate/control-plane.masters.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-443to443-api-public-elb.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-masters.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-nodes.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-icmp--1to-1-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-1to2378-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-2382to65535-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-udp-1to65535-masters.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - TargetGroup/join.test.example.com
    - TargetGroup/tcp-int.test.example.com
    - TargetGroup/tcp-pub.test.example.com
    - VPC/test.example.com
  MinSize: 1
  MaxSize: 1
  LaunchTemplate: name:control-plane.masters.test.example.com id:(known after apply)
  LaunchTemplateVersion: (known after apply)
  Metrics:
    - GroupDesiredCapacity
    - GroupInServiceInstances
    - GroupMaxSize
    - GroupMinSize
    - GroupPendingInstances
    - GroupStandbyInstances
    - GroupTerminatingInstances
    - GroupTotalInstances
  Subnets:
    - name:a.test.example.com id:(known after apply)
  TargetGroups:
    - name:tcp-int.test.example.com id:(known after apply)
    - name:join.test.example.com id:(known after apply)
    - name:tcp-pub.test.example.com id:(known after apply)
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingGroup/inference.test.example.com
  needs:
    - IAMRolePolicy/additional.nodes.test.example.com
    - IAMRolePolicy/nodes.test.example.com
    - LaunchTemplate/inference.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-443to443-api-public-elb.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-masters.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-nodes.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-icmp--1to-1-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-1to2378-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-2382to65535-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-udp-1to65535-masters.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - VPC/test.example.com
  MinSize: 0
  MaxSize: 6
  LaunchTemplate: name:inference.test.example.com id:(known after apply)
  LaunchTemplateVersion: (known after apply)
  SuspendProcesses:
    - AZRebalance
  Metrics:
    - GroupAndWarmPoolDesiredCapacity
    - GroupAndWarmPoolTotalCapacity
    - GroupDesiredCapacity
    - GroupInServiceInstances
    - GroupMaxSize
    - GroupMinSize
    - GroupPendingInstances
    - GroupStandbyInstances
    - GroupTerminatingInstances
    - GroupTotalInstances
    - WarmPoolDesiredCapacity
    - WarmPoolMinSize
    - WarmPoolPendingCapacity
    - WarmPoolTerminatingCapacity
    - WarmPoolTotalCapacity
    - WarmPoolWarmedCapacity
  Subnets:
    - name:a.test.example.com id:(known after apply)
    - name:b.test.example.com id:(known after apply)
  LifecycleHooks:
    - LifecycleHookName: kops-warmpool
      DefaultResult: ABANDON
      HeartbeatTimeout: 900
      LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
    - LifecycleHookName: kwarm-drain
      DefaultResult: CONTINUE
      HeartbeatTimeout: 300
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Tags:
    team: inference
    k8s.io/cluster-autoscaler/enabled: "true"
    k8s.io/cluster-autoscaler/node-template/label/k8s.amazonaws.com/accelerator: nvidia
    k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/gpu: "1"
    k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/instancegroup: inference
    k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node: ""
    k8s.io/cluster-autoscaler/node-template/label/workload: inference
    k8s.io/cluster-autoscaler/node-template/taint/workload: inference:NoSchedule
    k8s.io/cluster-autoscaler/node-template/taint/nvidia.com/gpu: :NoSchedule
    k8s.io/cluster-autoscaler/node-template/resources/cpu: (known after apply)
    k8s.io/cluster-autoscaler/node-template/resources/memory: (known after apply)
    k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage: 300G
    k8s.io/cluster-autoscaler/node-template/resources/pods: "60"
    k8s.io/cluster-autoscaler/node-template/resources/nvidia.com/gpu: (known after apply)
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingGroup/spot.test.example.com
  needs:
    - LaunchTemplate/spot.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-443to443-api-public-elb.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-masters.test.example.com
    - SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-masters.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-masters.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-nodes.test.example.com-ingress-all-0to0-nodes.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-icmp--1to-1-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-1to2378-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-2382to65535-masters.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
    - SecurityGroupRule/from-nodes.test.example.com-ingress-udp-1to65535-masters.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - VPC/test.example.com
  MinSize: 1
  MaxSize: 10
  LaunchTemplate: name:spot.test.example.com id:(known after apply)
  LaunchTemplateVersion: (known after apply)
  MixedInstanceOverrides:
    - m6i.xlarge
    - m5.xlarge
  MixedOnDemandAllocationStrategy: prioritized
  MixedOnDemandBase: 0
  MixedOnDemandAboveBase: 0
  MixedSpotAllocationStrategy: lowest-price
  MixedSpotInstancePools: 2
  SuspendProcesses:
    - AZRebalance
  Metrics:
    - GroupDesiredCapacity
    - GroupInServiceInstances
    - GroupMaxSize
    - GroupMinSize
    - GroupPendingInstances
    - GroupStandbyInstances
    - GroupTerminatingInstances
    - GroupTotalInstances
  Subnets:
    - name:a.test.example.com id:(known after apply)
    - name:b.test.example.com id:(known after apply)
  LifecycleHooks:
    - LifecycleHookName: kwarm-drain
      DefaultResult: CONTINUE
      HeartbeatTimeout: 300
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Tags:
    team: inference
    k8s.io/cluster-autoscaler/enabled: "true"
    k8s.io/cluster-autoscaler/node-template/label/kops.k8s.io/instancegroup: spot
    k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node: ""
    k8s.io/cluster-autoscaler/node-template/resources/cpu: (known after apply)
    k8s.io/cluster-autoscaler/node-template/resources/memory: (known after apply)
    k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage: 128G
    k8s.io/cluster-autoscaler/node-template/resources/pods: "60"
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: spot
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: spot.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingLifecycleHook/kops-warmpool-inference
  needs:
    - AutoscalingGroup/inference.test.example.com
  ID: kops-warmpool-inference
  HookName: kops-warmpool
  AutoscalingGroup: name:inference.test.example.com id:inference.test.example.com
  DefaultResult: ABANDON
  HeartbeatTimeout: 900
  LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
  Enabled: true
- title: AutoscalingLifecycleHook/kwarm-drain-inference
  needs:
    - AutoscalingGroup/inference.test.example.com
  ID: kwarm-drain-inference
  HookName: kwarm-drain
  AutoscalingGroup: name:inference.test.example.com id:inference.test.example.com
  DefaultResult: CONTINUE
  HeartbeatTimeout: 300
  LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Enabled: true
- title: AutoscalingLifecycleHook/kwarm-drain-spot
  needs:
    - AutoscalingGroup/spot.test.example.com
  ID: kwarm-drain-spot
  HookName: kwarm-drain
  AutoscalingGroup: name:spot.test.example.com id:spot.test.example.com
  DefaultResult: CONTINUE
  HeartbeatTimeout: 300
  LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Enabled: true
- title: Bundle/kwarm-agent-aaaaaaaaaaaaaaaa
  needs:
    - S3Bucket/state
  Version: 1.0.0
  Location: nodeup/bundles/agent-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.mjs
- title: Bundle/kwarm-control-plane-agent-bbbbbbbbbbbbbbbb
  needs:
    - S3Bucket/state
  Version: 1.0.0
  Location: nodeup/bundles/control-plane-agent-bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.mjs
- title: Bundle/kwarm-controller-cccccccccccccccc
  needs:
    - S3Bucket/state
  Version: 1.0.0
  Location: nodeup/bundles/controller-cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc.mjs
- title: ClusterFile/addons.yaml
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - IAMOIDCProvider/example-discovery.s3.us-east-1.amazonaws.com/test
    - IAMRole/model-reader.default.sa.test.example.com
    - IAMRolePolicy/deny.model-reader.default.sa.test.example.com
    - IAMRolePolicy/masters.test.example.com
    - IAMRolePolicy/model-reader.default.sa.test.example.com
    - IssuerDiscovery/s3://example-discovery/test
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - S3Bucket/state
- title: EBSVolume/control-plane.etcd-main.test.example.com
  needs: []
  AvailabilityZone: us-east-1a
  SizeGB: 20
  VolumeType: gp3
  VolumeIops: 3000
  VolumeThroughput: 125
  Encrypted: true
  Tags:
    team: inference
    kwarm/etcd-member: control-plane
    Name: control-plane.etcd-main.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: ElasticIP/us-east-1a.test.example.com
  needs: []
  Tags:
    team: inference
    Name: us-east-1a.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: ElasticIP/us-east-1b.test.example.com
  needs: []
  Tags:
    team: inference
    Name: us-east-1b.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/bastions.test.example.com
  needs:
    - IAMRole/bastions.test.example.com
  Role: name:bastions.test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/masters.test.example.com
  needs:
    - IAMRole/masters.test.example.com
  Role: name:masters.test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  Role: name:nodes.test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMOIDCProvider/example-discovery.s3.us-east-1.amazonaws.com/test
  needs:
    - IssuerDiscovery/s3://example-discovery/test
  ClientIDs:
    - amazonaws.com
  Tags:
    team: inference
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMRole/bastions.test.example.com
  needs: []
  RolePolicyDocument: |
    {
      "Version": "2012-10-17",
      "Statement": [
        {
          "Effect": "Allow",
          "Principal": {
            "Service": "ec2.amazonaws.com"
          },
          "Action": "sts:AssumeRole"
        }
      ]
    }
  Tags:
    team: inference
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMRole/masters.test.example.com
  needs: []
  RolePolicyDocument: |
    {
      "Version": "2012-10-17",
      "Statement": [
        {
          "Effect": "Allow",
          "Principal": {
            "Service": "ec2.amazonaws.com"
          },
          "Action": "sts:AssumeRole"
        }
      ]
    }
  Tags:
    team: inference
    Name: masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMRole/model-reader.default.sa.test.example.com
  needs:
    - IAMOIDCProvider/example-discovery.s3.us-east-1.amazonaws.com/test
    - IssuerDiscovery/s3://example-discovery/test
  RolePolicyDocument: |
    {
      "Version": "2012-10-17",
      "Statement": [
        {
          "Effect": "Allow",
          "Principal": {
            "Federated": "arn:aws:iam::111122223333:oidc-provider/example-discovery.s3.us-east-1.amazonaws.com/test"
          },
          "Action": "sts:AssumeRoleWithWebIdentity",
          "Condition": {
            "StringEquals": {
              "example-discovery.s3.us-east-1.amazonaws.com/test:aud": "amazonaws.com",
              "example-discovery.s3.us-east-1.amazonaws.com/test:sub": "system:serviceaccount:default:model-reader"
            }
          }
        }
      ]
    }
  Tags:
    team: inference
    Name: model-reader.default.sa.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMRole/nodes.test.example.com
  needs: []
  RolePolicyDocument: |
    {
      "Version": "2012-10-17",
      "Statement": [
        {
          "Effect": "Allow",
          "Principal": {
            "Service": "ec2.amazonaws.com"
          },
          "Action": "sts:AssumeRole"
        }
      ]
    }
  Tags:
    team: inference
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMRolePolicy/additional.nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  Role: name:nodes.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Allow
        Action: sqs:ReceiveMessage
        Resource: "*"
- title: IAMRolePolicy/bastions.test.example.com
  needs:
    - IAMRole/bastions.test.example.com
  Role: name:bastions.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Deny
        Action:
          - s3:*
        Resource:
          - arn:aws:s3:::state/test.example.com/drain/*
          - arn:aws:s3:::state/test.example.com/etcd/*
          - arn:aws:s3:::state/test.example.com/issuers/*
          - arn:aws:s3:::state/test.example.com/kept/*
          - arn:aws:s3:::state/test.example.com/kwarm*.json
          - arn:aws:s3:::state/test.example.com/lock.json
          - arn:aws:s3:::state/test.example.com/nodeup/control-plane/*
          - arn:aws:s3:::state/test.example.com/nodeup/node/*
          - arn:aws:s3:::state/test.example.com/pki/*
          - arn:aws:s3:::state/test.example.com/published/*
          - arn:aws:s3:::state/test.example.com/reports/*
          - arn:aws:s3:::state/test.example.com/revisions/*.json
          - arn:aws:s3:::state/test.example.com/secrets/*
          - arn:aws:s3:::state/test.example.com/state/*
          - arn:aws:s3:::state/test.example.com/superseded/*
          - arn:aws:s3:::state/test.example.com/warmpools/*
- title: IAMRolePolicy/deny.model-reader.default.sa.test.example.com
  needs:
    - IAMRole/model-reader.default.sa.test.example.com
  Role: name:model-reader.default.sa.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Deny
        Action:
          - s3:*
        Resource:
          - arn:aws:s3:::state/test.example.com/drain/*
          - arn:aws:s3:::state/test.example.com/etcd/*
          - arn:aws:s3:::state/test.example.com/issuers/*
          - arn:aws:s3:::state/test.example.com/kept/*
          - arn:aws:s3:::state/test.example.com/kwarm*.json
          - arn:aws:s3:::state/test.example.com/lock.json
          - arn:aws:s3:::state/test.example.com/nodeup/control-plane/*
          - arn:aws:s3:::state/test.example.com/nodeup/node/*
          - arn:aws:s3:::state/test.example.com/pki/*
          - arn:aws:s3:::state/test.example.com/published/*
          - arn:aws:s3:::state/test.example.com/reports/*
          - arn:aws:s3:::state/test.example.com/revisions/*.json
          - arn:aws:s3:::state/test.example.com/secrets/*
          - arn:aws:s3:::state/test.example.com/state/*
          - arn:aws:s3:::state/test.example.com/superseded/*
          - arn:aws:s3:::state/test.example.com/warmpools/*
- title: IAMRolePolicy/masters.test.example.com
  needs:
    - IAMRole/masters.test.example.com
  Role: name:masters.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Allow
        Action:
          - s3:GetObject
        Resource:
          - arn:aws:s3:::state/test.example.com/nodeup/*
          - arn:aws:s3:::state/test.example.com/secrets/dockerconfig.json
          - arn:aws:s3:::state/test.example.com/pki/authorities.json
          - arn:aws:s3:::state/test.example.com/warmpools/*
          - arn:aws:s3:::state/test.example.com/reports/*.json
          - arn:aws:s3:::state/test.example.com/published/addons.yaml
      - Effect: Allow
        Action:
          - s3:PutObject
        Resource:
          - arn:aws:s3:::state/test.example.com/reports/*/${aws:userid}.*
      - Effect: Allow
        Action:
          - kms:Decrypt
          - kms:GenerateDataKey
        Resource: "*"
        Condition:
          StringLike:
            kms:ViaService: s3.*.amazonaws.com
      - Effect: Allow
        Action:
          - autoscaling:DescribeAutoScalingInstances
          - autoscaling:DescribeLifecycleHooks
          - ec2:DescribeInstances
          - ec2:DescribeVolumes
          - autoscaling:DescribeAutoScalingGroups
          - autoscaling:DescribeWarmPool
          - ec2:DescribeLaunchTemplateVersions
          - autoscaling:DescribeScalingActivities
          - ec2:DescribeAvailabilityZones
          - ec2:DescribeInstanceTopology
          - ec2:DescribeNetworkInterfaces
          - ec2:DescribeRouteTables
          - ec2:DescribeSecurityGroups
          - ec2:DescribeSubnets
          - ec2:DescribeVpcs
          - ec2:DescribeAccountAttributes
          - ec2:DescribeInternetGateways
          - elasticloadbalancing:Describe*
          - ec2:DescribeSnapshots
          - ec2:DescribeVolume*
          - autoscaling:DescribeLaunchConfigurations
          - ec2:DescribeImages
          - ec2:DescribeInstanceTypes
          - ec2:GetInstanceTypesFromInstanceRequirements
        Resource: "*"
      - Effect: Allow
        Action:
          - s3:AbortMultipartUpload
          - s3:GetObject
          - s3:PutObject
        Resource:
          - arn:aws:s3:::state/test.example.com/etcd/*
          - arn:aws:s3:::state/test.example.com/drain/*
      - Effect: Allow
        Action:
          - s3:DeleteObject
        Resource:
          - arn:aws:s3:::state/test.example.com/etcd/snapshots/*
          - arn:aws:s3:::state/test.example.com/reports/*
      - Effect: Allow
        Action:
          - s3:DeleteObject
          - s3:PutObject
        Resource: arn:aws:s3:::state/test.example.com/warmpools/*.json
      - Effect: Allow
        Action:
          - s3:ListBucket
        Resource: arn:aws:s3:::state
        Condition:
          StringLike:
            s3:prefix:
              - test.example.com/etcd/*
              - test.example.com/warmpools/*
              - test.example.com/reports/*
      - Effect: Allow
        Action:
          - ec2:AttachVolume
        Resource: arn:aws:ec2:us-east-1:111122223333:volume/*
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
          StringLike:
            aws:ResourceTag/kwarm/etcd-member: "*"
      - Effect: Allow
        Action:
          - ec2:AttachVolume
        Resource: arn:aws:ec2:us-east-1:111122223333:instance/*
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
            aws:ResourceTag/kwarm/role: control-plane
      - Effect: Allow
        Action:
          - kms:CreateGrant
          - kms:Decrypt
          - kms:DescribeKey
          - kms:GenerateDataKeyWithoutPlaintext
          - kms:ReEncrypt*
        Resource: "*"
        Condition:
          StringEquals:
            kms:ViaService: ec2.us-east-1.amazonaws.com
      - Effect: Allow
        Action:
          - autoscaling:CompleteLifecycleAction
          - autoscaling:RecordLifecycleActionHeartbeat
          - autoscaling:PutWarmPool
          - ec2:TerminateInstances
        Resource: "*"
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
            aws:ResourceTag/kwarm/role: node
      - Effect: Allow
        Action:
          - ec2:CreateSecurityGroup
          - elasticloadbalancing:CreateLoadBalancer
          - elasticloadbalancing:CreateTargetGroup
        Resource: "*"
        Condition:
          StringEquals:
            aws:RequestTag/kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: owned
      - Effect: Allow
        Action:
          - ec2:CreateSecurityGroup
        Resource: arn:aws:ec2:*:*:vpc/*
      - Effect: Allow
        Action:
          - ec2:CreateTags
        Resource: arn:aws:ec2:us-east-1:111122223333:security-group/*
        Condition:
          StringEquals:
            ec2:CreateAction: CreateSecurityGroup
      - Effect: Allow
        Action:
          - elasticloadbalancing:AddTags
        Resource: "*"
        Condition:
          "Null":
            elasticloadbalancing:CreateAction: "false"
      - Effect: Allow
        Action:
          - ec2:AuthorizeSecurityGroupIngress
          - ec2:RevokeSecurityGroupIngress
          - ec2:DeleteSecurityGroup
          - elasticloadbalancing:AddTags
          - elasticloadbalancing:ApplySecurityGroupsToLoadBalancer
          - elasticloadbalancing:AttachLoadBalancerToSubnets
          - elasticloadbalancing:ConfigureHealthCheck
          - elasticloadbalancing:CreateListener
          - elasticloadbalancing:CreateLoadBalancerListeners
          - elasticloadbalancing:CreateLoadBalancerPolicy
          - elasticloadbalancing:Delete*
          - elasticloadbalancing:Deregister*
          - elasticloadbalancing:DetachLoadBalancerFromSubnets
          - elasticloadbalancing:Modify*
          - elasticloadbalancing:Register*
          - elasticloadbalancing:SetLoadBalancerPolicies*
        Resource: "*"
        Condition:
          StringEquals:
            aws:ResourceTag/kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: owned
          "Null":
            aws:ResourceTag/kwarm/cluster-id: "true"
      - Effect: Allow
        Action:
          - ec2:AuthorizeSecurityGroupIngress
          - ec2:RevokeSecurityGroupIngress
        Resource: arn:aws:ec2:us-east-1:111122223333:security-group/*
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
      - Effect: Allow
        Action:
          - iam:CreateServiceLinkedRole
        Resource: "*"
        Condition:
          StringEquals:
            iam:AWSServiceName: elasticloadbalancing.amazonaws.com
      - Effect: Allow
        Action:
          - ec2:CreateSnapshot
          - ec2:CreateVolume
        Resource:
          - arn:aws:ec2:us-east-1:111122223333:volume/*
          - arn:aws:ec2:us-east-1::snapshot/*
        Condition:
          StringEquals:
            aws:RequestTag/kwarm/workload-of: 00000000-0000-4000-8000-000000000000
      - Effect: Allow
        Action:
          - ec2:CreateTags
        Resource:
          - arn:aws:ec2:us-east-1:111122223333:volume/*
          - arn:aws:ec2:us-east-1::snapshot/*
        Condition:
          StringEquals:
            ec2:CreateAction:
              - CreateSnapshot
              - CreateVolume
      - Effect: Allow
        Action:
          - ec2:AttachVolume
          - ec2:CreateSnapshot
          - ec2:CreateVolume
          - ec2:DeleteSnapshot
          - ec2:DeleteVolume
          - ec2:DetachVolume
          - ec2:ModifyVolume
        Resource:
          - arn:aws:ec2:us-east-1:111122223333:volume/*
          - arn:aws:ec2:us-east-1::snapshot/*
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/workload-of: 00000000-0000-4000-8000-000000000000
      - Effect: Allow
        Action:
          - ec2:AttachVolume
          - ec2:DetachVolume
        Resource: arn:aws:ec2:us-east-1:111122223333:instance/*
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
      - Effect: Allow
        Action:
          - autoscaling:SetDesiredCapacity
          - autoscaling:TerminateInstanceInAutoScalingGroup
        Resource: "*"
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
            aws:ResourceTag/k8s.io/cluster-autoscaler/enabled: "true"
- title: IAMRolePolicy/model-reader.default.sa.test.example.com
  needs:
    - IAMRole/model-reader.default.sa.test.example.com
  Role: name:model-reader.default.sa.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Allow
        Action: s3:GetObject
        Resource: arn:aws:s3:::example-models/*
- title: IAMRolePolicy/nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  Role: name:nodes.test.example.com id:(known after apply)
  PolicyDocument:
    Version: 2012-10-17
    Statement:
      - Effect: Allow
        Action:
          - s3:GetObject
        Resource:
          - arn:aws:s3:::state/test.example.com/nodeup/bundles/*
          - arn:aws:s3:::state/test.example.com/nodeup/node/*
          - arn:aws:s3:::state/test.example.com/warmpools/content/*
          - arn:aws:s3:::state/test.example.com/warmpools/workloads/*
          - arn:aws:s3:::state/test.example.com/secrets/dockerconfig.json
      - Effect: Allow
        Action:
          - s3:PutObject
        Resource:
          - arn:aws:s3:::state/test.example.com/reports/latest/${aws:userid}.json
          - arn:aws:s3:::state/test.example.com/reports/abandoned/${aws:userid}.json
          - arn:aws:s3:::state/test.example.com/reports/logs/${aws:userid}.log
          - arn:aws:s3:::state/test.example.com/reports/scaleouts/${aws:userid}.json
      - Effect: Allow
        Action:
          - kms:Decrypt
          - kms:GenerateDataKey
        Resource: "*"
        Condition:
          StringLike:
            kms:ViaService: s3.*.amazonaws.com
      - Effect: Allow
        Action:
          - autoscaling:DescribeAutoScalingInstances
          - autoscaling:DescribeLifecycleHooks
        Resource: "*"
      - Effect: Allow
        Action:
          - autoscaling:CompleteLifecycleAction
          - autoscaling:RecordLifecycleActionHeartbeat
        Resource:
          - arn:aws:autoscaling:us-east-1:111122223333:autoScalingGroup:*:autoScalingGroupName/inference.test.example.com
        Condition:
          StringEquals:
            aws:ResourceTag/kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
            aws:ResourceTag/kwarm/role: node
      - Effect: Allow
        Action:
          - s3:ListBucket
        Resource: arn:aws:s3:::state
        Condition:
          StringLike:
            s3:prefix:
              - test.example.com/warmpools/content/*
              - test.example.com/warmpools/workloads/*
      - Effect: Deny
        Action:
          - s3:*
        Resource:
          - arn:aws:s3:::state/test.example.com/drain/*
          - arn:aws:s3:::state/test.example.com/etcd/*
          - arn:aws:s3:::state/test.example.com/issuers/*
          - arn:aws:s3:::state/test.example.com/kept/*
          - arn:aws:s3:::state/test.example.com/kwarm*.json
          - arn:aws:s3:::state/test.example.com/lock.json
          - arn:aws:s3:::state/test.example.com/nodeup/control-plane/*
          - arn:aws:s3:::state/test.example.com/pki/*
          - arn:aws:s3:::state/test.example.com/published/*
          - arn:aws:s3:::state/test.example.com/revisions/*.json
          - arn:aws:s3:::state/test.example.com/state/*
          - arn:aws:s3:::state/test.example.com/superseded/*
      - Effect: Deny
        Action:
          - s3:Delete*
          - s3:Put*
        Resource: arn:aws:s3:::state/test.example.com/warmpools/*
      - Effect: Deny
        Action:
          - s3:Get*
        Resource: arn:aws:s3:::state/test.example.com/reports/*
- title: InternetGateway/test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IssuerDiscovery/s3://example-discovery/test
  needs:
    - S3Bucket/state
  Issuer: https://example-discovery.s3.us-east-1.amazonaws.com/test
  Discovery: |
    {
      "issuer": "https://example-discovery.s3.us-east-1.amazonaws.com/test",
      "jwks_uri": "https://example-discovery.s3.us-east-1.amazonaws.com/test/openid/v1/jwks",
      "authorization_endpoint": "urn:kubernetes:programmatic_authorization",
      "response_types_supported": [
        "id_token"
      ],
      "subject_types_supported": [
        "public"
      ],
      "id_token_signing_alg_values_supported": [
        "RS256"
      ],
      "claims_supported": [
        "aud",
        "exp",
        "iat",
        "iss",
        "sub"
      ]
    }
  Keys: (known after apply)
  Public: true
- title: Keyset/certificate-authorities
  needs:
    - S3Bucket/state
  Location: pki/authorities.json
  Certificate: (known after apply)
- title: LaunchTemplate/bastions.test.example.com
  needs:
    - IAMInstanceProfile/bastions.test.example.com
    - SecurityGroup/bastion.test.example.com
  Image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  ImageID: ami-1
  InstanceType: t3.micro
  AssociatePublicIP: true
  RootDevice: /dev/sda1
  RootVolumeSize: 32
  RootVolumeType: gp3
  RootVolumeIops: 3000
  RootVolumeThroughput: 125
  RootVolumeEncryption: true
  RootVolumeDeleteOnTermination: true
  HTTPTokens: required
  HTTPPutResponseHopLimit: 1
  IAMInstanceProfile: name:bastions.test.example.com id:(known after apply)
  SecurityGroups:
    - name:bastion.test.example.com id:(known after apply)
  SSHKey: operators
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: bastions
    kwarm/role: bastion
    k8s.io/role/bastion: "1"
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: bastions
    kwarm/role: bastion
    k8s.io/role/bastion: "1"
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  VolumeTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: bastions
    kwarm/role: bastion
    k8s.io/role/bastion: "1"
    Name: bastions.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: LaunchTemplate/control-plane.masters.test.example.com
  needs:
    - Bundle/kwarm-control-plane-agent-bbbbbbbbbbbbbbbb
    - Bundle/kwarm-controller-cccccccccccccccc
    - IAMInstanceProfile/masters.test.example.com
    - Keyset/certificate-authorities
    - ManagedFile/nodeupconfig-control-plane
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - SecurityGroup/masters.test.example.com
  Image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  ImageID: ami-1
  InstanceType: m6i.large
  AssociatePublicIP: false
  RootDevice: /dev/sda1
  RootVolumeSize: 64
  RootVolumeType: gp3
  RootVolumeIops: 3000
  RootVolumeThroughput: 125
  RootVolumeEncryption: true
  RootVolumeDeleteOnTermination: true
  HTTPTokens: required
  HTTPPutResponseHopLimit: 1
  IAMInstanceProfile: name:masters.test.example.com id:(known after apply)
  SecurityGroups:
    - name:masters.test.example.com id:(known after apply)
  SSHKey: operators
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: (known after apply)
    kwarm/agent: nodeup/bundles/control-plane-agent-bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.mjs
    kwarm/controller: nodeup/bundles/controller-cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc.mjs
  VolumeTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: LaunchTemplate/inference.test.example.com
  needs:
    - Bundle/kwarm-agent-aaaaaaaaaaaaaaaa
    - Bundle/kwarm-controller-cccccccccccccccc
    - IAMInstanceProfile/nodes.test.example.com
    - Keyset/certificate-authorities
    - ManagedFile/nodeupconfig-inference
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - SecurityGroup/nodes.test.example.com
  Image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  ImageID: ami-1
  InstanceType: g5.xlarge
  AssociatePublicIP: false
  RootDevice: /dev/sda1
  RootVolumeSize: 300
  RootVolumeType: gp3
  RootVolumeIops: 3000
  RootVolumeThroughput: 125
  RootVolumeEncryption: true
  RootVolumeDeleteOnTermination: true
  Volumes:
    /dev/xvdd:
      VolumeSize: 100
      VolumeType: gp3
      Iops: 3000
      Throughput: 125
      Encrypted: true
      DeleteOnTermination: true
  HTTPTokens: required
  HTTPPutResponseHopLimit: 1
  IAMInstanceProfile: name:nodes.test.example.com id:(known after apply)
  SecurityGroups:
    - name:nodes.test.example.com id:(known after apply)
  SSHKey: operators
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: (known after apply)
    kwarm/agent: nodeup/bundles/agent-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.mjs
    kwarm/node-identity: (known after apply)
  VolumeTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: LaunchTemplate/spot.test.example.com
  needs:
    - Bundle/kwarm-agent-aaaaaaaaaaaaaaaa
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - ManagedFile/nodeupconfig-spot
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - SecurityGroup/nodes.test.example.com
  Image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  ImageID: ami-1
  InstanceType: m6i.xlarge
  AssociatePublicIP: false
  RootDevice: /dev/sda1
  RootVolumeSize: 128
  RootVolumeType: gp3
  RootVolumeIops: 3000
  RootVolumeThroughput: 125
  RootVolumeEncryption: true
  RootVolumeDeleteOnTermination: true
  HTTPTokens: required
  HTTPPutResponseHopLimit: 1
  IAMInstanceProfile: name:own id:own
  SecurityGroups:
    - name:nodes.test.example.com id:(known after apply)
    - id:sg-0123456789abcdef0
  SSHKey: operators
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: spot
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: spot.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: spot
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: spot.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: (known after apply)
    kwarm/agent: nodeup/bundles/agent-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.mjs
    kwarm/iam-role: own-role
  VolumeTags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: spot
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: spot.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: ManagedFile/nodeupconfig-control-plane
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - S3Bucket/state
    - Secret/dockerconfig
  Location: nodeup/control-plane/control-plane
- title: ManagedFile/nodeupconfig-inference
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - S3Bucket/state
    - Secret/dockerconfig
    - WarmPoolContent/inference
  Location: nodeup/node/inference
- title: ManagedFile/nodeupconfig-spot
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - S3Bucket/state
    - Secret/dockerconfig
  Location: nodeup/node/spot
- title: NatGateway/us-east-1a.test.example.com
  needs:
    - ElasticIP/us-east-1a.test.example.com
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - Subnet/utility-a.test.example.com
  Subnet: name:utility-a.test.example.com id:(known after apply)
  ElasticIP: name:us-east-1a.test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: us-east-1a.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NatGateway/us-east-1b.test.example.com
  needs:
    - ElasticIP/us-east-1b.test.example.com
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - Subnet/utility-b.test.example.com
  Subnet: name:utility-b.test.example.com id:(known after apply)
  ElasticIP: name:us-east-1b.test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: us-east-1b.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NetworkLoadBalancer/api.internal.test.example.com
  needs:
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroup/api-internal-elb.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - VPC/test.example.com
  Scheme: internal
  Subnets:
    - name:a.test.example.com id:(known after apply)
    - name:b.test.example.com id:(known after apply)
  SecurityGroups:
    - name:api-internal-elb.test.example.com id:(known after apply)
  CrossZoneLoadBalancing: true
  Tags:
    team: inference
    Name: api.internal.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NetworkLoadBalancer/api.test.example.com
  needs:
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroup/api-public-elb.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - VPC/test.example.com
  Scheme: internet-facing
  Subnets:
    - name:utility-a.test.example.com id:(known after apply)
    - name:utility-b.test.example.com id:(known after apply)
  SecurityGroups:
    - name:api-public-elb.test.example.com id:(known after apply)
  CrossZoneLoadBalancing: true
  Tags:
    team: inference
    Name: api.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NetworkLoadBalancer/bastion.test.example.com
  needs:
    - Route/0.0.0.0/0
    - Route/private-us-east-1a-0.0.0.0/0
    - Route/private-us-east-1b-0.0.0.0/0
    - RouteTable/private-us-east-1a.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - RouteTableAssociation/b.test.example.com
    - RouteTableAssociation/utility-a.test.example.com
    - RouteTableAssociation/utility-b.test.example.com
    - SecurityGroup/bastion-elb.test.example.com
    - Subnet/a.test.example.com
    - Subnet/b.test.example.com
    - Subnet/utility-a.test.example.com
    - Subnet/utility-b.test.example.com
    - VPC/test.example.com
  Scheme: internet-facing
  Subnets:
    - name:utility-a.test.example.com id:(known after apply)
    - name:utility-b.test.example.com id:(known after apply)
  SecurityGroups:
    - name:bastion-elb.test.example.com id:(known after apply)
  CrossZoneLoadBalancing: true
  Tags:
    team: inference
    Name: bastion.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NetworkLoadBalancerListener/api.internal.test.example.com-3988
  needs:
    - NetworkLoadBalancer/api.internal.test.example.com
    - TargetGroup/join.test.example.com
  NetworkLoadBalancer: name:api.internal.test.example.com id:(known after apply)
  Port: 3988
  TargetGroup: name:join.test.example.com id:(known after apply)
- title: NetworkLoadBalancerListener/api.internal.test.example.com-443
  needs:
    - NetworkLoadBalancer/api.internal.test.example.com
    - TargetGroup/tcp-int.test.example.com
  NetworkLoadBalancer: name:api.internal.test.example.com id:(known after apply)
  Port: 443
  TargetGroup: name:tcp-int.test.example.com id:(known after apply)
- title: NetworkLoadBalancerListener/api.test.example.com-443
  needs:
    - NetworkLoadBalancer/api.test.example.com
    - TargetGroup/tcp-pub.test.example.com
  NetworkLoadBalancer: name:api.test.example.com id:(known after apply)
  Port: 443
  TargetGroup: name:tcp-pub.test.example.com id:(known after apply)
- title: NetworkLoadBalancerListener/bastion.test.example.com-22
  needs:
    - NetworkLoadBalancer/bastion.test.example.com
    - TargetGroup/bastion.test.example.com
  NetworkLoadBalancer: name:bastion.test.example.com id:(known after apply)
  Port: 22
  TargetGroup: name:bastion.test.example.com id:(known after apply)
- title: Route/0.0.0.0/0
  needs:
    - InternetGateway/test.example.com
    - RouteTable/test.example.com
  RouteTable: name:test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  InternetGateway: name:test.example.com id:(known after apply)
- title: Route/private-us-east-1a-0.0.0.0/0
  needs:
    - NatGateway/us-east-1a.test.example.com
    - RouteTable/private-us-east-1a.test.example.com
  RouteTable: name:private-us-east-1a.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  NatGateway: name:us-east-1a.test.example.com id:(known after apply)
- title: Route/private-us-east-1b-0.0.0.0/0
  needs:
    - NatGateway/us-east-1b.test.example.com
    - RouteTable/private-us-east-1b.test.example.com
  RouteTable: name:private-us-east-1b.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  NatGateway: name:us-east-1b.test.example.com id:(known after apply)
- title: RouteTable/private-us-east-1a.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: private-us-east-1a.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: RouteTable/private-us-east-1b.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: private-us-east-1b.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: RouteTable/test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Tags:
    team: inference
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: RouteTableAssociation/a.test.example.com
  needs:
    - RouteTable/private-us-east-1a.test.example.com
    - Subnet/a.test.example.com
  RouteTable: name:private-us-east-1a.test.example.com id:(known after apply)
  Subnet: name:a.test.example.com id:(known after apply)
- title: RouteTableAssociation/b.test.example.com
  needs:
    - RouteTable/private-us-east-1b.test.example.com
    - Subnet/b.test.example.com
  RouteTable: name:private-us-east-1b.test.example.com id:(known after apply)
  Subnet: name:b.test.example.com id:(known after apply)
- title: RouteTableAssociation/utility-a.test.example.com
  needs:
    - RouteTable/test.example.com
    - Subnet/utility-a.test.example.com
  RouteTable: name:test.example.com id:(known after apply)
  Subnet: name:utility-a.test.example.com id:(known after apply)
- title: RouteTableAssociation/utility-b.test.example.com
  needs:
    - RouteTable/test.example.com
    - Subnet/utility-b.test.example.com
  RouteTable: name:test.example.com id:(known after apply)
  Subnet: name:utility-b.test.example.com id:(known after apply)
- title: S3Bucket/state
  needs: []
  BlockPublicAccess: true
  Tags:
    team: inference
    Name: state
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: Secret/dockerconfig
  needs:
    - S3Bucket/state
  Registries:
    - registry.example.com
  UpToDate: true
- title: SecurityGroup/api-internal-elb.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: The internal load balancer of the API
  Tags:
    team: inference
    Name: api-internal-elb.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/api-public-elb.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: The public load balancer of the API
  Tags:
    team: inference
    Name: api-public-elb.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/bastion-elb.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: The load balancer of the bastions
  Tags:
    team: inference
    Name: bastion-elb.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/bastion.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: Bastions
  Tags:
    team: inference
    Name: bastion.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/masters.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: Control plane
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    Name: masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/nodes.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: Workers
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-22to22-bastion-elb.test.example.com
  needs:
    - SecurityGroup/bastion-elb.test.example.com
  SecurityGroup: name:bastion-elb.test.example.com id:(known after apply)
  CIDR: 203.0.113.0/24
  Protocol: tcp
  FromPort: 22
  ToPort: 22
- title: SecurityGroupRule/from-203.0.113.0/24-ingress-tcp-443to443-api-public-elb.test.example.com
  needs:
    - SecurityGroup/api-public-elb.test.example.com
  SecurityGroup: name:api-public-elb.test.example.com id:(known after apply)
  CIDR: 203.0.113.0/24
  Protocol: tcp
  FromPort: 443
  ToPort: 443
- title: SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
  SecurityGroup: name:api-internal-elb.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:api-internal-elb.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 3988
  ToPort: 3988
- title: SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:api-internal-elb.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 6443
  ToPort: 6443
- title: SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/api-public-elb.test.example.com
  SecurityGroup: name:api-public-elb.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
  needs:
    - SecurityGroup/api-public-elb.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:api-public-elb.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 6443
  ToPort: 6443
- title: SecurityGroupRule/from-bastion-elb.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/bastion-elb.test.example.com
  SecurityGroup: name:bastion-elb.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-bastion-elb.test.example.com-ingress-tcp-22to22-bastion.test.example.com
  needs:
    - SecurityGroup/bastion-elb.test.example.com
    - SecurityGroup/bastion.test.example.com
  SecurityGroup: name:bastion.test.example.com id:(known after apply)
  SourceGroup: name:bastion-elb.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 22
  ToPort: 22
- title: SecurityGroupRule/from-bastion.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/bastion.test.example.com
  SecurityGroup: name:bastion.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-masters.test.example.com
  needs:
    - SecurityGroup/bastion.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:bastion.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 22
  ToPort: 22
- title: SecurityGroupRule/from-bastion.test.example.com-ingress-tcp-22to22-nodes.test.example.com
  needs:
    - SecurityGroup/bastion.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:nodes.test.example.com id:(known after apply)
  SourceGroup: name:bastion.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 22
  ToPort: 22
- title: SecurityGroupRule/from-masters.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-masters.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:masters.test.example.com id:(known after apply)
  Protocol: all
- title: SecurityGroupRule/from-masters.test.example.com-ingress-all-0to0-nodes.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:nodes.test.example.com id:(known after apply)
  SourceGroup: name:masters.test.example.com id:(known after apply)
  Protocol: all
- title: SecurityGroupRule/from-masters.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:api-internal-elb.test.example.com id:(known after apply)
  SourceGroup: name:masters.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 3988
  ToPort: 3988
- title: SecurityGroupRule/from-masters.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/masters.test.example.com
  SecurityGroup: name:api-internal-elb.test.example.com id:(known after apply)
  SourceGroup: name:masters.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 443
  ToPort: 443
- title: SecurityGroupRule/from-nodes.test.example.com-egress-all-0to0-0.0.0.0/0
  needs:
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:nodes.test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  Protocol: all
  Egress: true
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-all-0to0-nodes.test.example.com
  needs:
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:nodes.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: all
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-icmp--1to-1-masters.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: icmp
  FromPort: -1
  ToPort: -1
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-1to2378-masters.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 1
  ToPort: 2378
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-2382to65535-masters.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 2382
  ToPort: 65535
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-3988to3988-api-internal-elb.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:api-internal-elb.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 3988
  ToPort: 3988
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-tcp-443to443-api-internal-elb.test.example.com
  needs:
    - SecurityGroup/api-internal-elb.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:api-internal-elb.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: tcp
  FromPort: 443
  ToPort: 443
- title: SecurityGroupRule/from-nodes.test.example.com-ingress-udp-1to65535-masters.test.example.com
  needs:
    - SecurityGroup/masters.test.example.com
    - SecurityGroup/nodes.test.example.com
  SecurityGroup: name:masters.test.example.com id:(known after apply)
  SourceGroup: name:nodes.test.example.com id:(known after apply)
  Protocol: udp
  FromPort: 1
  ToPort: 65535
- title: Subnet/a.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  AvailabilityZone: us-east-1a
  CIDR: 10.20.32.0/19
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kubernetes.io/role/internal-elb: "1"
    SubnetType: Private
    Name: a.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: Subnet/b.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  AvailabilityZone: us-east-1b
  CIDR: 10.20.64.0/19
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kubernetes.io/role/internal-elb: "1"
    SubnetType: Private
    Name: b.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: Subnet/utility-a.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  AvailabilityZone: us-east-1a
  CIDR: 10.20.0.0/22
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kubernetes.io/role/elb: "1"
    SubnetType: Utility
    Name: utility-a.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: Subnet/utility-b.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  AvailabilityZone: us-east-1b
  CIDR: 10.20.4.0/22
  Tags:
    team: inference
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kubernetes.io/role/elb: "1"
    SubnetType: Utility
    Name: utility-b.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: TargetGroup/bastion.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Port: 22
  HealthCheckProtocol: TCP
  HealthCheckIntervalSeconds: 10
  HealthyThresholdCount: 2
  UnhealthyThresholdCount: 2
  PreserveClientIP: true
  DeregistrationDelay: 30
  ConnectionTermination: true
  Tags:
    team: inference
    Name: bastion.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: TargetGroup/join.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Port: 3988
  HealthCheckProtocol: TCP
  HealthCheckIntervalSeconds: 10
  HealthyThresholdCount: 2
  UnhealthyThresholdCount: 2
  PreserveClientIP: false
  DeregistrationDelay: 30
  ConnectionTermination: true
  Tags:
    team: inference
    Name: join.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: TargetGroup/tcp-int.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Port: 6443
  HealthCheckProtocol: HTTPS
  HealthCheckPath: /readyz
  HealthCheckIntervalSeconds: 10
  HealthyThresholdCount: 2
  UnhealthyThresholdCount: 2
  PreserveClientIP: false
  DeregistrationDelay: 30
  ConnectionTermination: true
  Tags:
    team: inference
    Name: tcp-int.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: TargetGroup/tcp-pub.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Port: 6443
  HealthCheckProtocol: HTTPS
  HealthCheckPath: /readyz
  HealthCheckIntervalSeconds: 10
  HealthyThresholdCount: 2
  UnhealthyThresholdCount: 2
  PreserveClientIP: false
  DeregistrationDelay: 30
  ConnectionTermination: true
  Tags:
    team: inference
    Name: tcp-pub.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: VPC/test.example.com
  needs: []
  CIDR: 10.20.0.0/16
  EnableDNSHostnames: true
  Tags:
    team: inference
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: WarmPool/inference.test.example.com
  needs:
    - AutoscalingGroup/inference.test.example.com
    - AutoscalingLifecycleHook/kops-warmpool-inference
    - AutoscalingLifecycleHook/kwarm-drain-inference
  MinSize: 2
  MaxSize: 4
  PoolState: Stopped
  ReuseOnScaleIn: true
  WarmInstances: 4 warm instances with 0 in service (2 with 6)
- title: WarmPoolContent/inference
  needs:
    - IAMRolePolicy/additional.nodes.test.example.com
    - IAMRolePolicy/nodes.test.example.com
    - S3Bucket/state
    - Secret/dockerconfig
