import { matching, optional, required, section } from './field.js';

const Eks = section({
  name: required(
    matching(/^[0-9A-Za-z][\w-]{0,99}$/, "an EKS cluster's name, such as prod, and not its ARN"),
    'Its name in EKS, which may differ from `metadata.name`.',
  ),
  region: required(matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'a region, such as us-east-1'), 'Its region.'),
});

export const eksFields = {
  eks: optional(Eks, 'An existing EKS cluster to add the groups to. kwarm then makes no network and no control plane.'),
};
