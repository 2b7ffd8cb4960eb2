/** A target group's targets, `{ id, port, address, state }`: those registered by hand, and those of attached groups. */
export function listTargets(cloud, targetGroup) {
  const { TargetGroupArn, Port, registered, health } = targetGroup;
  // Auto Scaling registers an instance after its launch hooks, and takes it out before its terminating hooks.
  const members = [...cloud.groups.values()]
    .filter(({ config }) => config.TargetGroupARNs.includes(TargetGroupArn))
    .flatMap((group) => group.members.filter(({ state }) => state === 'InService'));
  const hasListener = [...cloud.balancers.loadBalancers.values()].some(({ listeners }) =>
    listeners.some(({ targetGroupArn }) => targetGroupArn === TargetGroupArn),
  );
  return [...registered.values(), ...members.map(({ id }) => ({ id, port: Port }))].map(({ id, port }) => {
    const instance = cloud.instances.get(id);
    const inUse = hasListener && (!instance || instance.state === 'running');
    const state = inUse ? (health.get(targetKey({ id, port }))?.state ?? 'initial') : 'unused';
    return { id, port, address: instance?.address ?? id, state };
  });
}

export function targetKey({ id, port }) {
  return `${id}:${port}`;
}
