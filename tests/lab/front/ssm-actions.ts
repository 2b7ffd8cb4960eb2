import { imageForParameter } from '../ec2/images.js';
import { AwsError } from './errors.js';
import { FORWARD } from './forward.js';

const PUBLIC_IMAGES = /^\/aws\/service\/(canonical|eks)\//;

export function GetParameter(cloud, { Name }) {
  if (!PUBLIC_IMAGES.test(Name)) return FORWARD;
  const Parameter = publicParameter(cloud, Name);
  if (!Parameter) throw new AwsError('ParameterNotFound', '');
  return { Parameter };
}

export function GetParameters(cloud, { Names }) {
  if (!Names.some((name) => PUBLIC_IMAGES.test(name))) return FORWARD;
  return {
    Parameters: Names.flatMap((name) => publicParameter(cloud, name) ?? []),
    InvalidParameters: Names.filter((name) => !publicParameter(cloud, name)),
  };
}

function publicParameter({ images, region }, Name) {
  const Value = imageForParameter(images, Name)?.ImageId;
  const ARN = `arn:aws:ssm:${region}::parameter${Name}`;
  return Value && { Name, Value, ARN, Type: 'String', DataType: 'aws:ec2:image', Version: 1 };
}
