import { list, matching, optional, required, section, text } from './field.js';

const variables = list(
  section({
    name: required(matching(/^[A-Za-z_]\w*$/, 'letters, digits and "_"'), "The variable's name."),
    value: optional(text, 'Its value. Default: empty.'),
  }),
);

const image = (of: string) => optional(text, `The image of ${of}. Default: AWS's, in the cluster's region.`);

export const VpcCni = section(
  {
    imageName: image('aws-node'),
    initImageName: image('its init container'),
    networkPolicyAgentImage: image('the network policy agent'),
    env: optional(variables, "aws-node's settings, such as `ENABLE_PREFIX_DELEGATION`."),
    initEnv: optional(variables, "Its init container's, such as `DISABLE_TCP_EARLY_DEMUX`."),
  },
  { instead: { image: 'imageName', initImage: 'initImageName' } },
);
