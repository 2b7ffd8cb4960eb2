import type { NetworkInterface } from '@aws-sdk/client-ec2';

/** What the CLI and the controller both know of the network interfaces that the VPC CNI makes. */

/** An instance's first interface has the same tags, but not this description. */
export function isPodInterface({ Description = '' }: NetworkInterface): boolean {
  return Description.startsWith('aws-K8S-');
}

/** EC2 refuses to delete an interface that is still being detached, under either code. */
export function isStillAttached({ name, message }: Error): boolean {
  return name === 'InvalidNetworkInterface.InUse' || (name === 'InvalidParameterValue' && message.includes('in use'));
}
