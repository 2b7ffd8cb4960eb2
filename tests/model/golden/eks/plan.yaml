- title: AutoscalingGroup/batch.test.example.com
  needs:
    - EKSAccessEntry/own-role
    - LaunchTemplate/batch.test.example.com
  MinSize: 1
  MaxSize: 2
  LaunchTemplate: name:batch.test.example.com id:(known after apply)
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
    - id:subnet-0123456789abcdef0
  LifecycleHooks:
    - LifecycleHookName: kwarm-drain
      DefaultResult: CONTINUE
      HeartbeatTimeout: 300
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
  Tags:
    team: ml
    k8s.io/cluster-autoscaler/enabled: "true"
    k8s.io/cluster-autoscaler/prod: owned
    k8s.io/cluster-autoscaler/node-template/label/kwarm/instance-group: batch
    k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage: 126G
    k8s.io/cluster-autoscaler/node-template/resources/pods: "58"
    kops.k8s.io/instancegroup: batch
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: batch.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingGroup/inference.test.example.com
  needs:
    - EKSAccessEntry/nodes.test.example.com
    - IAMRolePolicy/nodes.test.example.com
    - LaunchTemplate/inference.test.example.com
  MinSize: 0
  MaxSize: 8
  LaunchTemplate: name:inference.test.example.com id:(known after apply)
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
    - id:subnet-0123456789abcdef0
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
    team: ml
    k8s.io/cluster-autoscaler/enabled: "true"
    k8s.io/cluster-autoscaler/prod: owned
    k8s.io/cluster-autoscaler/node-template/label/example.com/tier: warm
    k8s.io/cluster-autoscaler/node-template/label/k8s.amazonaws.com/accelerator: nvidia
    k8s.io/cluster-autoscaler/node-template/label/kwarm/instance-group: inference
    k8s.io/cluster-autoscaler/node-template/taint/dedicated: inference:NoSchedule
    k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage: 126G
    k8s.io/cluster-autoscaler/node-template/resources/nvidia.com/gpu: (known after apply)
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: AutoscalingLifecycleHook/kops-warmpool-inference
  needs:
    - AutoscalingGroup/inference.test.example.com
  ID: kops-warmpool-inference
  HookName: kops-warmpool
  AutoscalingGroup: name:inference.test.example.com id:inference.test.example.com
  DefaultResult: ABANDON
  HeartbeatTimeout: 600
  LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
  Enabled: true
- title: AutoscalingLifecycleHook/kwarm-drain-batch
  needs:
    - AutoscalingGroup/batch.test.example.com
  ID: kwarm-drain-batch
  HookName: kwarm-drain
  AutoscalingGroup: name:batch.test.example.com id:batch.test.example.com
  DefaultResult: CONTINUE
  HeartbeatTimeout: 300
  LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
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
- title: Bundle/kwarm-eks-agent-eeeeeeeeeeeeeeee
  needs: []
  Version: 1.0.0
  Location: nodeup/bundles/eks-agent-eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee.mjs
- title: EKSAccessEntry/nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  PrincipalARN: (known after apply)
  RoleID: (known after apply)
  Type: EC2_LINUX
  Tags:
    team: ml
    Name: nodes.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: EKSAccessEntry/own-role
  needs: []
  PrincipalARN: arn:aws:iam::111122223333:role/own-role
  RoleID: AROAEXAMPLE
  Type: EC2_LINUX
  Tags:
    team: ml
    Name: own-role
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: IAMInstanceProfile/nodes.test.example.com
  needs:
    - IAMRole/nodes.test.example.com
  Role: name:nodes.test.example.com id:(known after apply)
  Tags:
    team: ml
    Name: nodes.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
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
  ExternalPolicies:
    - arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
    - arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy
    - arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy
  Tags:
    team: ml
    Name: nodes.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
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
          - ecr:GetAuthorizationToken
          - autoscaling:DescribeAutoScalingInstances
          - autoscaling:DescribeLifecycleHooks
        Resource: "*"
      - Effect: Allow
        Action:
          - ecr:BatchCheckLayerAvailability
          - ecr:BatchGetImage
          - ecr:GetDownloadUrlForLayer
        Resource:
          - "*"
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
          - autoscaling:CompleteLifecycleAction
          - autoscaling:RecordLifecycleActionHeartbeat
        Resource: "*"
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
- title: LaunchTemplate/batch.test.example.com
  needs:
    - Bundle/kwarm-eks-agent-eeeeeeeeeeeeeeee
    - ManagedFile/nodeupconfig-batch
  Image: ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/arm64/standard/recommended/image_id
  ImageID: ami-1
  InstanceType: m7g.large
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
    - id:sg-0123456789abcdef0
    - id:sg-0aaaaaaaaaaaaaaaa
  Tags:
    team: ml
    kops.k8s.io/instancegroup: batch
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: batch.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: ml
    kops.k8s.io/instancegroup: batch
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: batch.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: nodeup/node/batch/875e2e98724eb7ca2f09bb41ab8ec6f2f6ffcc758e7d8c0aebfdcb5bd7f85fda.yaml
    kwarm/agent: nodeup/bundles/eks-agent-eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee.mjs
    kwarm/iam-role: own-role
  VolumeTags:
    team: ml
    kops.k8s.io/instancegroup: batch
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: batch.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: LaunchTemplate/inference.test.example.com
  needs:
    - Bundle/kwarm-eks-agent-eeeeeeeeeeeeeeee
    - IAMInstanceProfile/nodes.test.example.com
    - ManagedFile/nodeupconfig-inference
  Image: ssm:/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/nvidia/recommended/image_id
  ImageID: ami-1
  InstanceType: g5.xlarge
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
    - id:sg-0123456789abcdef0
  Tags:
    team: ml
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
  InstanceTags:
    team: ml
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
    kwarm/node-config: nodeup/node/inference/c493c3b3193e3f93ecae1656065b173e19e50a3956ca3a2e5c8ee6bf6a370dbf.yaml
    kwarm/agent: nodeup/bundles/eks-agent-eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee.mjs
    kwarm/node-identity: 8717e96294add4fd5c53095e78c3b79dd988b493763f297390bc8b0f454b8510
  VolumeTags:
    team: ml
    kops.k8s.io/instancegroup: inference
    kwarm/role: node
    k8s.io/role/node: "1"
    Name: inference.test.example.com
    KubernetesCluster: prod
    kubernetes.io/cluster/prod: owned
    kwarm/cluster-id: 00000000-0000-4000-8000-000000000000
- title: ManagedFile/nodeupconfig-batch
  needs: []
  Location: nodeup/node/batch
- title: ManagedFile/nodeupconfig-inference
  needs:
    - WarmPoolContent/inference
  Location: nodeup/node/inference
- title: WarmPool/inference.test.example.com
  needs:
    - AutoscalingGroup/inference.test.example.com
    - AutoscalingLifecycleHook/kops-warmpool-inference
    - AutoscalingLifecycleHook/kwarm-drain-inference
  MinSize: 2
  MaxSize: 2
  PoolState: Stopped
  ReuseOnScaleIn: false
  WarmInstances: 2 warm instances with 0 in service
- title: WarmPoolContent/inference
  needs:
    - IAMRolePolicy/nodes.test.example.com
    - WarmPoolWorkloads/inference
- title: WarmPoolWorkloads/inference
  needs:
    - IAMRolePolicy/nodes.test.example.com
