import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

/**
 * Queues a job that keeps a core busy, such as a render. A job must not wait on another queued job.
 * One more runs than there are cores, since each spends part of its time waiting for this thread or the disk.
 */
export const onFreeCore = pLimit(Math.min(availableParallelism(), 8) + 1);
