/** An instance's log is plain text, so that the bootstrap script can write one too. */

export const LOG_RETENTION_DAYS = 7;
export const MAX_LOG_BYTES = 131_072;

/** Starts each line that kwarm writes to an instance's console. */
export const CONSOLE_PREFIX = 'kwarm: ';

/** While this file exists, the agent reports its own failures. Without it the bootstrap script does. */
export const AGENT_STARTED = '/run/kwarm/agent-started';
