- title: AutoscalingGroup/control-plane.masters.test.example.com
  needs:
    - EBSVolume/control-plane.etcd-main.test.example.com
    - IAMRolePolicy/masters.test.example.com
    - LaunchTemplate/control-plane.masters.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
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
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingGroup/nodes.test.example.com
  needs:
    - IAMRolePolicy/nodes.test.example.com
    - LaunchTemplate/nodes.test.example.com
    - NetworkLoadBalancerListener/api.internal.test.example.com-3988
    - NetworkLoadBalancerListener/api.internal.test.example.com-443
    - NetworkLoadBalancerListener/api.test.example.com-443
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-3988to3988-masters.test.example.com
    - SecurityGroupRule/from-api-internal-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
    - SecurityGroupRule/from-api-public-elb.test.example.com-egress-all-0to0-0.0.0.0/0
    - SecurityGroupRule/from-api-public-elb.test.example.com-ingress-tcp-6443to6443-masters.test.example.com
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
    - VPC/test.example.com
  MinSize: 2
  MaxSize: 2
  LaunchTemplate: name:nodes.test.example.com id:(known after apply)
  LaunchTemplateVersion: (known after apply)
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
  LifecycleHooks:
    - LifecycleHookName: kops-warmpool
      DefaultResult: ABANDON
      HeartbeatTimeout: 600
      LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
    - LifecycleHookName: kwarm-drain
      DefaultResult: CONTINUE
      HeartbeatTimeout: 300
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Tags:
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: nodes
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingLifecycleHook/kops-warmpool-nodes
  needs:
    - AutoscalingGroup/nodes.test.example.com
  ID: kops-warmpool-nodes
  HookName: kops-warmpool
  AutoscalingGroup: name:nodes.test.example.com id:nodes.test.example.com
  DefaultResult: ABANDON
  HeartbeatTimeout: 600
  LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
  Enabled: true
- title: AutoscalingLifecycleHook/kwarm-drain-nodes
  needs:
    - AutoscalingGroup/nodes.test.example.com
  ID: kwarm-drain-nodes
  HookName: kwarm-drain
  AutoscalingGroup: name:nodes.test.example.com id:nodes.test.example.com
  DefaultResult: CONTINUE
  HeartbeatTimeout: 300
  LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Enabled: true
- title: Bundle/kwarm-agent-aaaaaaaaaaaaaaaa
  needs: []
  Version: 1.0.0
  Location: nodeup/bundles/agent-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.mjs
- title: Bundle/kwarm-control-plane-agent-bbbbbbbbbbbbbbbb
  needs: []
  Version: 1.0.0
  Location: nodeup/bundles/control-plane-agent-bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.mjs
- title: Bundle/kwarm-controller-cccccccccccccccc
  needs: []
  Version: 1.0.0
  Location: nodeup/bundles/controller-cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc.mjs
- title: ClusterFile/addons.yaml
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - IAMRolePolicy/masters.test.example.com
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
- title: EBSVolume/control-plane.etcd-main.test.example.com
  needs: []
  AvailabilityZone: us-east-1a
  SizeGB: 20
  VolumeType: gp3
  VolumeIops: 3000
  VolumeThroughput: 125
  Encrypted: true
  Tags:
    kwarm/etcd-member: control-plane
    Name: control-plane.etcd-main.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/masters.test.example.com
  needs:
    - IAMRole/masters.test.example.com
  Role: name:masters.test.example.com id:(known after apply)
  Tags:
    Name: masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  Role: name:nodes.test.example.com id:(known after apply)
  Tags:
    Name: nodes.test.example.com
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
    Name: masters.test.example.com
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
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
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
          - arn:aws:autoscaling:us-east-1:111122223333:autoScalingGroup:*:autoScalingGroupName/nodes.test.example.com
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
          - arn:aws:s3:::state/*/etcd/encryption.json
          - arn:aws:s3:::state/*/etcd/snapshots/*
          - arn:aws:s3:::state/*/kwarm-encryption.json
          - arn:aws:s3:::state/*/kwarm.json
          - arn:aws:s3:::state/*/nodeup/control-plane/*
          - arn:aws:s3:::state/*/pki/authorities.json
          - arn:aws:s3:::state/*/published/addons.yaml
          - arn:aws:s3:::state/*/revisions/*.json
          - arn:aws:s3:::state/*/state/copy.json
          - arn:aws:s3:::state/test.example.com/drain/*
          - arn:aws:s3:::state/test.example.com/etcd/*
          - arn:aws:s3:::state/test.example.com/issuers/*
          - arn:aws:s3:::state/test.example.com/kept/*
          - arn:aws:s3:::state/test.example.com/kwarm*.json
          - arn:aws:s3:::state/test.example.com/lock.json
          - arn:aws:s3:::state/test.example.com/pki/*
          - arn:aws:s3:::state/test.example.com/published/*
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
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: Keyset/certificate-authorities
  needs: []
  Location: pki/authorities.json
  Certificate: (known after apply)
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
  InstanceType: t3.medium
  AssociatePublicIP: true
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
  Tags:
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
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
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: control-plane
    kwarm/role: control-plane
    k8s.io/role/control-plane: "1"
    Name: control-plane.masters.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: LaunchTemplate/nodes.test.example.com
  needs:
    - Bundle/kwarm-agent-aaaaaaaaaaaaaaaa
    - Bundle/kwarm-controller-cccccccccccccccc
    - IAMInstanceProfile/nodes.test.example.com
    - Keyset/certificate-authorities
    - ManagedFile/nodeupconfig-nodes
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - SecurityGroup/nodes.test.example.com
  Image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
  ImageID: ami-1
  InstanceType: t3.medium
  AssociatePublicIP: true
  RootDevice: /dev/sda1
  RootVolumeSize: 128
  RootVolumeType: gp3
  RootVolumeIops: 3000
  RootVolumeThroughput: 125
  RootVolumeEncryption: true
  RootVolumeDeleteOnTermination: true
  HTTPTokens: required
  HTTPPutResponseHopLimit: 1
  IAMInstanceProfile: name:nodes.test.example.com id:(known after apply)
  SecurityGroups:
    - name:nodes.test.example.com id:(known after apply)
  Tags:
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: nodes
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: nodes
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: (known after apply)
    kwarm/agent: nodeup/bundles/agent-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.mjs
    kwarm/node-identity: (known after apply)
  VolumeTags:
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kops.k8s.io/instancegroup: nodes
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: ManagedFile/nodeupconfig-control-plane
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
  Location: nodeup/control-plane/control-plane
- title: ManagedFile/nodeupconfig-nodes
  needs:
    - Bundle/kwarm-controller-cccccccccccccccc
    - Keyset/certificate-authorities
    - NetworkLoadBalancer/api.internal.test.example.com
    - NetworkLoadBalancer/api.test.example.com
    - WarmPoolContent/nodes
  Location: nodeup/node/nodes
- title: NetworkLoadBalancer/api.internal.test.example.com
  needs:
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - SecurityGroup/api-internal-elb.test.example.com
    - Subnet/a.test.example.com
    - VPC/test.example.com
  Scheme: internal
  Subnets:
    - name:a.test.example.com id:(known after apply)
  SecurityGroups:
    - name:api-internal-elb.test.example.com id:(known after apply)
  CrossZoneLoadBalancing: true
  Tags:
    Name: api.internal.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: NetworkLoadBalancer/api.test.example.com
  needs:
    - Route/0.0.0.0/0
    - RouteTable/test.example.com
    - RouteTableAssociation/a.test.example.com
    - SecurityGroup/api-public-elb.test.example.com
    - Subnet/a.test.example.com
    - VPC/test.example.com
  Scheme: internet-facing
  Subnets:
    - name:a.test.example.com id:(known after apply)
  SecurityGroups:
    - name:api-public-elb.test.example.com id:(known after apply)
  CrossZoneLoadBalancing: true
  Tags:
    Name: api.test.example.com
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
- title: Route/0.0.0.0/0
  needs:
    - InternetGateway/test.example.com
    - RouteTable/test.example.com
  RouteTable: name:test.example.com id:(known after apply)
  CIDR: 0.0.0.0/0
  InternetGateway: name:test.example.com id:(known after apply)
- title: RouteTable/test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Tags:
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: RouteTableAssociation/a.test.example.com
  needs:
    - RouteTable/test.example.com
    - Subnet/a.test.example.com
  RouteTable: name:test.example.com id:(known after apply)
  Subnet: name:a.test.example.com id:(known after apply)
- title: SecurityGroup/api-internal-elb.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: The internal load balancer of the API
  Tags:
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
    Name: api-public-elb.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: SecurityGroup/masters.test.example.com
  needs:
    - VPC/test.example.com
  VPC: name:test.example.com id:(known after apply)
  Description: Control plane
  Tags:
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
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    Name: nodes.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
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
    kubernetes.io/cluster/00000000-0000-4000-8000-000000000000: shared
    kubernetes.io/role/elb: "1"
    kubernetes.io/role/internal-elb: "1"
    SubnetType: Public
    Name: a.test.example.com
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
    Name: tcp-pub.test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: VPC/test.example.com
  needs: []
  CIDR: 10.20.0.0/16
  EnableDNSHostnames: true
  Tags:
    Name: test.example.com
    KubernetesCluster: test.example.com
    kubernetes.io/cluster/test.example.com: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: WarmPool/nodes.test.example.com
  needs:
    - AutoscalingGroup/nodes.test.example.com
    - AutoscalingLifecycleHook/kops-warmpool-nodes
    - AutoscalingLifecycleHook/kwarm-drain-nodes
  MinSize: 0
  PoolState: Stopped
  ReuseOnScaleIn: false
  WarmInstances: 0 warm instances with 2 in service
- title: WarmPoolContent/nodes
  needs:
    - IAMRolePolicy/nodes.test.example.com
