import { choice, flag, list, matching, optional, required, s3Folder, section, text } from './field.js';

const arn = matching(/^arn:[\w-]+:iam::(\d{12}|aws):policy\/\S+$/, "a managed policy's ARN");

const ServiceAccountRole = section({
  name: required(
    matching(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, "a ServiceAccount's name, without wildcards"),
    'The ServiceAccount. kwarm does not create it.',
  ),
  namespace: required(
    matching(/^[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$/, "a namespace's name, in which * stands for any text"),
    'Its namespace. `*` stands for any text.',
  ),
  aws: required(
    section({
      policyARNs: optional(list(arn), 'Managed policies to attach.'),
      inlinePolicy: optional(text, 'A JSON list of statements.'),
    }),
    'What the role may do.',
  ),
});

const Iam = section({
  allowContainerRegistry: optional(
    flag,
    'Let instances pull from every ECR repository. False allows only those that the manifests name. Default false; on EKS, true.',
  ),
  permissionsBoundary: optional(arn, 'A permissions boundary for every role that kwarm makes.'),
  legacy: optional(
    choice(
      [false],
      [
        [
          'true',
          "with false, instances lose kOps's broad permissions; grant what workloads need in additionalPolicies",
        ],
      ],
    ),
    'Only false.',
  ),
  serviceAccountExternalPermissions: optional(list(ServiceAccountRole), 'A role for the pods of each ServiceAccount.'),
  useServiceAccountExternalPermissions: optional(
    flag,
    "Give the load balancer controller a role of its own, in place of the control plane's. Default false.",
  ),
});

function byRole<S extends typeof text | ReturnType<typeof list<typeof arn>>>(value: S) {
  return section(
    {
      node: optional(value, "For the workers' role."),
      'control-plane': optional(value, "For the control plane's role."),
      master: optional(value, 'The same as `control-plane`.'),
      bastion: optional(value, "For the bastions' role."),
    },
    {
      lacks: [
        [
          'apiserver',
          'the API server runs on the control plane, which would lack these permissions; move them to master',
        ],
      ],
    },
  );
}

const IssuerDiscovery = section(
  {
    discoveryStore: optional(
      s3Folder,
      'A folder in an existing bucket, for the two public documents by which others verify tokens.',
    ),
    enableAWSOIDCProvider: optional(flag, 'Make an IAM OIDC provider that trusts the issuer. Default false.'),
    additionalAudiences: optional(
      list(matching(/^[!-~]{1,255}$/, 'an audience such as sts.amazonaws.com')),
      'Audiences that the provider and the roles accept besides `amazonaws.com`.',
    ),
  },
  {
    lacks: [['discoveryService', "without it AWS cannot verify pods' tokens; publish their keys with discoveryStore"]],
  },
);

export const iamFields = {
  iam: optional(Iam, 'The roles of instances and of service accounts.'),
  externalPolicies: optional(byRole(list(arn)), 'Managed policies to attach. Any other is detached.'),
  additionalPolicies: optional(byRole(text), 'A JSON list of statements to add to a role.'),
  serviceAccountIssuerDiscovery: optional(IssuerDiscovery, "Lets AWS verify service accounts' tokens."),
};
