const DESCRIPTIONS = { new: '', wake: ' from warm pool', warm: ' into warm pool' };

/** A launch as Auto Scaling describes it, which began at `at`. Without `seconds`, it is under way. */
export function activity(kind, id, at, seconds = undefined, more = {}) {
  return {
    ActivityId: `${kind} ${id} ${at}`,
    Description: `Launching a new EC2 instance${DESCRIPTIONS[kind]}${id ? `: ${id}` : '.'}`,
    StartTime: new Date(at),
    ...(seconds === undefined
      ? { StatusCode: 'MidLifecycleAction' }
      : { StatusCode: 'Successful', EndTime: new Date(at + seconds * 1000) }),
    ...more,
  };
}

export function failed(StatusMessage, StatusCode = 'Cancelled') {
  return { StatusCode, StatusMessage };
}

/** An agent's entry for a launch at `at`: booted after 10 s, called after 15, and Ready after 20. */
export function entry(start, at, more = {}) {
  const times = { bootedAt: 10, calledAt: 15, preparedAt: 16, joinedAt: 19, readyAt: 20 };
  const absolute = Object.entries(times).map(([name, seconds]) => [name, at + seconds * 1000]);
  return { start, missing: [], ...Object.fromEntries(absolute), ...more };
}

/** The object that `mockPools` serves for an instance's record. */
export function record(id, entries, group = 'gpu') {
  return { [`c.io/reports/scaleouts/ROLE:${id}.json`]: JSON.stringify({ formatVersion: 1, group, entries }) };
}
