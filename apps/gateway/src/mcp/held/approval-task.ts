const TASK_ID = /^approval\.([\w-]{1,64})\.(\d{1,14})$/;
/** Each poll is a decision and leaves a record, and a person is slow. */
const POLL_INTERVAL_MS = 10_000;

/** The id says all there is to know, so that the task outlives any gateway. */
export function approvalTaskOf(approvalId: string): object {
  return waitingTask(`approval.${approvalId}.${Date.now()}`);
}

export function approvalIn(taskId: string): string | undefined {
  return TASK_ID.exec(taskId)?.[1];
}

export function waitingTask(taskId: string): object {
  const [, approvalId, createdAtMs] = TASK_ID.exec(taskId) ?? [];
  const createdAt = new Date(Number(createdAtMs)).toISOString();
  return {
    taskId,
    status: 'working',
    statusMessage: `A person must approve this call (approval ${approvalId}). It runs when they have.`,
    createdAt,
    lastUpdatedAt: createdAt,
    ttlMs: null,
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}
