export const EXIT = { ok: 0, failed: 1, usage: 2, unchecked: 3, internal: 4 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
