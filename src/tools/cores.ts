import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

/** Queues a job that keeps a core busy, such as a render. A job must not wait on another queued job. */
export const onFreeCore = pLimit(Math.min(availableParallelism(), 8));
