const SECONDS_PER_UNIT = { ms: 0.001, s: 1, m: 60, h: 3600 };
/** Megabytes would overflow the pattern's stack. */
const LONGEST_TEXT = 1000;

/** Seconds in a Go duration as Flux's CRDs allow it (`1h30m`, `1.5m`), or undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  if (text.length > LONGEST_TEXT || !/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) return undefined;
  let seconds = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)(ms|s|m|h)/g)) {
    seconds += Number(amount) * SECONDS_PER_UNIT[unit as keyof typeof SECONDS_PER_UNIT];
  }
  return Number.isFinite(seconds) ? seconds : undefined;
}

/** `10m6s`: to the second, or to the millisecond below one second. */
export function formatDuration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${Math.round(seconds * 1000)}ms`;
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 3600), 'h'],
    [Math.floor(whole / 60) % 60, 'm'],
    [whole % 60, 's'],
  ] as const;
  return parts.map(([amount, unit]) => (amount ? `${amount}${unit}` : '')).join('') || '0s';
}
