/** Advice that several refused fields share. Each says what is lost without the field, and the way over. */

export const OTHER_CLOUD = 'it is for another cloud, so remove it: nothing is lost on AWS';

export const NO_EFFECT = 'kOps or Kubernetes has dropped its effect, so remove it: nothing is lost';

export const IPV4_ONLY =
  'without it the cluster has IPv4 addresses only; a cluster that needs IPv6 must stay with kOps';

export const OWN_WIRING =
  "kwarm connects the components itself, so remove it, unless something of yours relies on kOps's value";

export const OWN_IMAGE =
  "without it you get upstream's image for kubernetesVersion; to run another build, push it to a mirror under that name, and set assets.containerRegistry";

export const OWN_SERVING_CERTIFICATE =
  "without it the component serves a certificate of kwarm's making; make its clients trust that";

export function installYourself(loss: string, chart: string): string {
  return `without it ${loss}; install ${chart} through helmCharts`;
}

export function useOwnPlugin(loss: string): string {
  return `${loss}; to keep it, set networking.cni and install it through helmCharts`;
}
